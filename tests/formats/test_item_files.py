"""Knapsack and loading files: each gives the right numbers, or says what is unclear and how to settle it."""

import pytest
from commands import EXAMPLES
from files import offers, read_path

from backbench import InputError
from backbench.problems.knapsack import Knapsack
from backbench.problems.loading import Loading


def as_written(case, field):
    return " ".join(case.notation.number(number, field) for number in getattr(case.instance, field))


@pytest.mark.parametrize("name", ["pisinger.txt", "kplib.kp", "jooken.in"])
def test_public_formats(name):
    (case,) = read_path("knapsack", EXAMPLES / "knapsack" / name).cases
    assert case.instance == Knapsack((5, 4, 7, 2, 3), (10, 7, 12, 3, 6), 12)


def test_stated_optima_and_names_within_a_file():
    cases = read_path("knapsack", EXAMPLES / "knapsack").cases
    found = {case.name.rpartition("/")[2]: case.known.answer for case in cases if case.known}
    assert found == {"pisinger.txt": 23, "pisinger-multi.csv#first": 17, "pisinger-multi.csv#second": 9}


@pytest.mark.parametrize(
    "text",
    [
        "weight,value\n1.5,3\n2,4.25\n",
        "PROFIT;Weight (kg)\n3;1,5\n4,25;2\n",
        "Item value [€];Weight, kg\n3;1,5\n4,25;2\n",
        "weight_kg,value_per_weight,value\n1.5,2,3\n2,2.125,4.25\n",
        "weight limit,weight,w,value\n9,1.5,9,3\n9,2,9,4.25\n",
        'Weight and value\n\nitem\tweight\tprofit\n"a, b"\t1.50\t3.0\n\t\t\nc\t2\t4.25\n',
        ",weight,value,\n0,1.5,3,\n1,2,425e-2,\n",
        "#,weight,value\n1,1.5,3\n# a comment\n2,2,4.25 # another\n",
        'weight,value\n"1,5",3\n2,"4,25"\n',
        "weight,value,qty\n1.5 kg,$3.00,1\n2 kg,$4.25,\n",
        'name weight value\n"a b"  1,5  3\nc\t2 4,25\n',
        "name\t\tweight\tvalue\ntent\t\t1.5\t3\ncampingstove\t2\t4.25\n",
        'name,weight,value\n"two\nlines",1.5,3\n12" pan,2,4.25\n',
        "Capacity: 2.5\nweight,value\n1.5,3\n2,4.25\n",
        "ItemName,WeightKg,ValueUSD\na,1.5,3\nb,2,4.25\n",
        "Knapsack capacity,2.5,kg\nWeight/kg,Value/$,Value ($/kg)\n1.5,3,2\n2,4.25,2.125\n",
        "Item No  Weight (kg)  Value  Priority\nsleeping bag  1.5  3  1\nmap  2  4.25  2\n",
        "Capacity: 2.5 kilos\nweight (kg),unit,value\n1.5,kg,CHF 3\n2 kg,kg,CHF 4.25\n",
        "i,w_i,v_i\n1,1.5,3\n2,2,4.25\n",
        "# weight,value\n1.5,3\n2,4.25\n",
        "#\tItem\tWeight\tValue\n1\ta\t1.5\t3\n2\tb\t2\t4.25\n",
        'weight,value,notes\n1.5,3,"big, green\nand new"\n2,4.25,\n',
        '"weight" "value"\n"1" 1.5 3\n"2" 2 4.25\n',
        "weight,value,,\n1.5,3,,\n2,4.25,,my note\n",
        "Capacity:,2.5\nweight,value\n1.5,3\n2,4.25\n",
        "name,weight,value\na,1.5,3\nb,2,4.25\ncapacity,2.5,\n",
        '{"weights": [1.5, 2], "values": [3, 4.25]}',
    ],
)
def test_knapsack_forms(read, text):
    case, _ = read("knapsack", text, capacity="2.5")
    assert case.instance == Knapsack((15, 20), (300, 425), 25)
    assert case.notation.answer(425) == "4.25"


@pytest.mark.parametrize(
    "text",
    [
        "weight\n1.5\n2\n",
        "Weights\nContainer weight (t)\n1,5\n2\n",
        "item,weight\n1,1.5\n2,2\n",
        "item weight\n1 1.5\n2 2\n",
        "1.5\n2\n",
        "tea,1.5\nrice,2\n",
        "capacities,3,4\nname,weight\ntea,1.5\nrice,2\n",
        "Capacity 2,4\nCapacity of ship 1,3\nname,weight\ntea,1.5\nrice,2\n",
        "name,weight\ntea,1.5\nrice,2\nShip A capacity,3\nShip B capacity,4\n",
        '"weight"\n"1",1.5\n"2",2\n',
        "Weight, kg\n1,5\n2\n",
        "Box 1;1,5\nBox 2;2\n",
        "weight,capacity\n1.5,9\n2,\n",
        "2 3 4\n1.5 2\n",
    ],
)
def test_loading_forms(read, text):
    assert read("loading", text, capacities="3,4")[0].instance == Loading((15, 20), (30, 40))


@pytest.mark.parametrize("n", range(1, 6))
def test_many_short_instances_in_one_file(tmp_path, n):
    (path := tmp_path / "many").write_text("".join(f"a{i}\nn {n}\nc 5\n" + "1,2,3,0\n" * n for i in range(30)))
    assert [case.instance for case in read_path("knapsack", path).cases] == [Knapsack((3,) * n, (2,) * n, 5)] * 30


def test_a_header_under_a_megabyte_of_comments(read):
    assert read("knapsack", "#1,2\n" * 210_000 + "weight,value\n1,2\n", capacity="3")[0].instance.values == (2,)


def test_capacities_above_one_column(read):
    assert read("loading", "capacity,50,60\nweight\n10\n20\n")[0].instance == Loading((10, 20), (50, 60))


@pytest.mark.parametrize(
    "name, text",
    [
        ("a", "3 8\n30 3\n50 4\n60 5\n1 0 1\n"),
        ("a", "# value weight\n3 8\n30 3\n50 4\n60 5\n"),
        ("a", "3 8\n# weight value\n3 30\n4 50\n5 60\n"),
        ("a", "3 8\nweight value\n3 30\n4 50\n5 60\n"),
        ("a", "3,8\nprofit,weight\n30,3\n50,4\n60,5\n"),
        ("a", "3\n0 30 3\n1 50 4\n2 60 5\n8\n"),
        ("test.in", "3\n1 30 3\n2 50 4\n3 60 5\n8\n"),
        ("s000.kp", "\n3\n8\n\n30 3\n50 4\n60 5\n"),
        *((name, "3 8\n30 3\n50 4\n60 5\n") for name in ("knapPI_1_3_1000_1", "f1_l-d_kp_3_8", "ks_3_0")),
    ],
)
def test_what_settles_the_order_of_two_columns(here, name, text):
    (here / name).write_text(text)
    assert read_path("knapsack", name).cases[0].instance == Knapsack((3, 4, 5), (30, 50, 60), 8)


@pytest.mark.parametrize(
    "text, format",
    [
        ("3 8\n30 3\n50 4\n60 5\n", "pisinger"),
        ("3 8\n3 30\n4 50\n5 60\n", "contest"),
        ("3\n8\n30 3\n50 4\n60 5\n", "kplib"),
        ("3\n1 30 3\n2 50 4\n3 60 5\n8\n", "jooken"),
        ("3\n3 30\n4 50\n5 60\n8\n", "n (weight value)* capacity"),
        ("3 8\n3 4 5\n30 50 60\n", "n capacity weight* value*"),
    ],
)
def test_columns_that_nothing_names_are_a_question(read, text, format):
    with pytest.raises(InputError, match="more than one way") as question:
        read("knapsack", text)
    assert {"format": format} in offers(question.value)
    assert read("knapsack", text, format=format)[0].instance == Knapsack((3, 4, 5), (30, 50, 60), 8)


def test_formats_that_agree_need_no_question(read):
    assert read("knapsack", "3 8\n3 3\n4 4\n5 5\n")[0].instance == Knapsack((3, 4, 5), (3, 4, 5), 8)


def test_decimal_commas_between_spaces(read):
    case, _ = read("knapsack", "2 2,5\n3 1,5\n4,25 2\n", format="pisinger")
    assert case.instance == Knapsack((15, 20), (300, 425), 25)


def test_an_id_column_is_not_taken_for_the_start_of_a_decimal(read):
    assert read("loading", "item,weight\n1,5\n2,7\n", capacities="9,9")[0].instance.weights == (5, 7)


@pytest.mark.parametrize(
    "cells, weights",
    [
        (["1,234", "2,5"], "1.234 2.5"),
        (["1,234", "0,125"], "1.234 0.125"),
        (["1.234", "2.5"], "1.234 2.5"),
        (["1,234", "1,234,567"], "1234 1234567"),
        (["1.234", "1.234,5"], "1234 1234.5"),
        (["1,234.5", "1 234", "1\xa0234,25", "1'234"], "1234.5 1234 1234.25 1234"),
        (["1E+03", "+7", ".5", "2."], "1000 7 0.5 2"),
    ],
)
def test_a_mark_means_what_the_other_cells_show(read, cells, weights):
    text = "weight;value\n" + "".join(f"{cell};1\n" for cell in cells)
    assert as_written(read("knapsack", text, capacity="1")[0], "weights") == weights


@pytest.mark.parametrize(
    "text, unclear, settled, weights",
    [
        ("weight;value\n1,234;2\n", r"line 2: '1,234' may be 1234", {"decimal": "point"}, "1234"),
        ('weight,value\n"1,234",2.5\n', r"line 2: '1,234' may be", {"decimal": "comma"}, "1.234"),
        (
            "weight;value\n1.234;2\n",
            r"'1.234' may be 1234",
            {"decimal": "comma"},
            "1234",
        ),
        ("weight\tvalue\n1.234\t2,5\n", r"'1.234' may be 1234", {"decimal": "point"}, "1.234"),
        ("weight\tvalue\n1.200\t2\n800\t3\n", "'1.200' may be 1200", {"decimal": "comma"}, "1200 800"),
        ("// w v\n1 9\n5 10\n", "more than one way", {"format": "weight-value"}, "1 5"),
        ("5,10\n4,7\n", "promises 5 items", {"format": "weight-value"}, "5 4"),
        ("5 10\n4 7\n", "promises 5 items, but 1 follow", {"format": "value-weight"}, "10 7"),
        ("tent,5,10\nrope,4,7\n", "no names", {"format": "weight-value"}, "5 4"),
        ("2,9\n5,10\n4,7\n", "more than one way", {"format": "pisinger"}, "10 7"),
        ("# weight value\n1 9\n5 10\n", "more than one way", {"format": "table"}, "1 5"),
        ("weight,value\n1,2\n3,4\n4,6\n", "line 4: .*totals.*sum", {"format": "table"}, "1 3 4"),
        ("name,weight,value\nAll,6,9\na,1,2\nb,2,3\nc,3,4\n", "line 2: .*totals", {"format": "table"}, "6 1 2 3"),
        (
            "kind,item,weight,value\nCamp,a,5,9\nCamp Total,,5,9\n",
            "line 3: 'Camp Total' may be",
            {"format": "table"},
            "5 5",
        ),
        (
            "n,weight,value\na,1.33,5\nb,2.33,4\nc,4.33,4\nZ,8,13\n",
            "line 5: .*sum",
            {"format": "table"},
            "1.33 2.33 4.33 8",
        ),
        ("name,weight,value\na,1.26,2\nb,1.26,3\n,2.5,5\n", "line 4: .*no name", {"format": "table"}, "1.26 1.26 2.5"),
    ],
)
def test_an_ambiguous_knapsack_is_settled_as_the_message_says(read, text, unclear, settled, weights):
    with pytest.raises(InputError, match=f"input.*{unclear}") as question:
        read("knapsack", text, capacity="9")
    assert settled in offers(question.value)
    assert as_written(read("knapsack", text, capacity="9", **settled)[0], "weights") == weights


@pytest.mark.parametrize(
    "text, unclear, format, weights",
    [
        ("10 40 40\n", "promises 10 items", "weights", "10 40 40"),
        ("10,40\n20,5\n", "unclear which number", "weights", "10 40 20 5"),
        ("2\n40\n50\n", "more than one way", "table", "2 40 50"),
        ("weight\n10\n20\n30\n60\n", "line 5: .*totals", "table", "10 20 30 60"),
        ("name,weight\na,5\nShip 1,10\n", "line 3: 'Ship 1' may be .*a capacity", "table", "5 10"),
    ],
)
def test_an_ambiguous_loading_is_settled_as_the_message_says(read, text, unclear, format, weights):
    with pytest.raises(InputError, match=f"input.*{unclear}") as question:
        read("loading", text, capacities="9,9")
    assert {"format": format} in offers(question.value)
    assert as_written(read("loading", text, capacities="9,9", format=format)[0], "weights") == weights


@pytest.mark.parametrize(
    "text, decimal, weights",
    [
        ("1,5\n2,25\n", "comma", "1.5 2.25"),
        ("1,500\n2,250\n", "point", "1500 2250"),
        ("weight\n100,200\n", "point", "100200"),
    ],
)
def test_commas_in_one_column(read, text, decimal, weights):
    with pytest.raises(InputError, match="--decimal"):
        read("loading", text, capacities="9,9")
    assert as_written(read("loading", text, capacities="9,9", decimal=decimal)[0], "weights") == weights


def test_a_name_beside_a_number_with_a_comma_needs_a_header(read):
    with pytest.raises(InputError, match="unclear which number is the weight"):
        read("loading", "A 1,500\nB 2,250\n", capacities="9,9")


def test_a_named_item_may_be_the_sum_of_two_others(read):
    case, _ = read("knapsack", "name,weight,value\na,1,2\nb,2,3\nc,3,5\n", capacity="4")
    assert case.instance.weights == (1, 2, 3)


@pytest.mark.parametrize(
    "text, message",
    [
        ("2 5\n1 2\n3 x\n", "line 3: expected weight.*'x'"),
        ("3 5\n1 2\n3 4\n", "line 1: .* 3 items, but 2"),
        ("1 5\n1 2\n3 4\n5 6\n", "line 1: .* 1 items, but 3"),
        ("3\n5\n1 2\n", "line 1: .* 3 items, but 1"),
        ("a\nn 2\nc 5\n1,2,3,0\n", "line 2: .* 2 items, but 1"),
        ("a\nn 1\nc 5\n1,2,3,0\n2,2,3,0\n", "line 2: .* 1 items, but 2"),
        ("1 5\n1 -2\n", "line 2: .*0 or more"),
        ("3 1\n1 2\n3 4\n5 6\n1 1 1\n", "line 5: .*more than the capacity"),
        ("weight,value\n1,2\n", "pass --param capacity="),
        ("weight,value\n", "expected items under the header"),
        ("weight,value\n1,5,2\n", "line 2: .*3 cells for 2 columns"),
        ("weight,value\n1,\n", "line 2: expected a value.*an empty cell"),
        ("wieght,value\n1,2\n", "no column is headed 'weight'.*if 'wieght' is the one"),
        ("weight,price\n1,2\n", "no column is headed 'value'"),
        ("weight,value,profit\n1,2,3\n", "both 'value' and 'profit'"),
        ("name,weight,value\na,1,2\nTotal:,1,2\n", "line 3: .*totals"),
        ("id,name,weight,value\n1,a,1,2\n2,Subtotal,1,2\n3,b,7,7\n", "line 3: .*totals"),
        ("name,weight,value,Qty\na,1,2,3\n", "line 2: 'Qty' is '3'.*give each piece a row"),
        ("weight,value\n2 kg,1\n500 g,1\n", "line 3: .*in kg and in g"),
        ("name,weight,value\na,500g,5\ncapacity,1kg\n", "line 3: .*in g and in kg"),
        ("weight,value\n2000 g,1\ncapacity (kg),3\n", "line 3: .*in g and in kg"),
        ("weight,unit,value\n2,kg,90\n400,g,40\n", "line 3: .*in kg and in g"),
        ("weight,value\n2 kg,1\n500,1\n", "line 3: .*in kg and in no unit"),
        ("Item No Weight Value Ratio\n1 10 60 6\n2 20 100 5\n", "line 1: .*one cell for each heading"),
        ("Item,1,2,3\nWeight,2,3,4\nValue,3,4,5\n", "transpose the table"),
        ("item,weight,value,take\na,1,20,1\nb,3,4,0\nPacked,1,20,\n", "line 4: 'Packed' may be a line of totals"),
        ("item,weight,value\na,2,90\nb,1,45\nGesamtgewicht,3,135\n", "line 4: .*totals"),
        ("weight,value\n0.1,5\n0.2,4\n0.4,4\n0.7000000000000001,13\n", "line 5: .*totals"),
        ("weight (g),value,capacity (kg)\n1,2,3\n", "in g and in kg"),
        ("weight,value,capacity\n1,2,3\n1,2,4\n", "the capacities 3 and 4"),
        ("1,2\nweight,value\n3,4\n", "line 1: .*an item or a title"),
        ("name,weight,value\n#1,1,2\nb,1,2\n", "line 2: .*a row or a comment"),
        ('weight,value,name\n1,2,"a\n3,4,b\n', "line 2: .*quote is not closed"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"input.*{message}"):
        read("knapsack", text)


@pytest.mark.parametrize(
    "text, capacity, message",
    [
        ("1 5\n1 2\n1\n", "6", "read as pisinger, the file has its own capacity"),
        ("w,v\n1,2\n", "1,234", "without commas"),
    ],
)
def test_a_capacity_that_is_in_doubt(read, text, capacity, message):
    with pytest.raises(InputError, match=message):
        read("knapsack", text, capacity=capacity)


def test_the_note_names_what_was_assumed_and_left_out(read):
    _, note = read("knapsack", "Trip\nProduct;Weight (kg);Profit;Colour\ntent;1,5;3 €;red\n# pan;1;1;\n", capacity="2")
    assert note.detail == (
        "1 item, capacity 2; values in €; weights from 'Weight (kg)', values from 'Profit', names from 'Product'; "
        "ignored 'Colour'; skipped the title above line 2; skipped 1 comment with cells; decimal commas"
    )

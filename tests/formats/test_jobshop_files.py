import pytest
from commands import EXAMPLES
from files import offers, read_path, workbook

from backbench import InputError

JOBS = (((0, 3), (1, 2)), ((1, 4), (0, 1)))


@pytest.mark.parametrize(
    "text",
    [
        "2 2\n0 3 1 2\n1 4 0 1\n",
        "# a comment\r\n 2\t2\r\n\r\n0\t3\t1\t2\r\n1\t4\t0\t1",
        " instance two\n +++++\n Our 2x2 instance (Table 3)\n 2 2\n 0 3 1 2\n 1 4 0 1\n +++++\n",
        "2,2,,\n0,3,1,2\n1,4,0,1\n",
        "2 2\n1 3 2 2\n2 4 1 1\n",
        "2 2\n0 3 1 2 -1 -1\n1 4 0 1 -1 -1\n",
        "2 2\n3 2\n4 1\n1 2\n2 1\n",
        "0 3 1 2\n1 4 0 1\n",
        "3 0 2 1\n4 1 1 0\n",
        "Job,Machine 1,Time 1,Machine 2,Time 2\na,saw,3,drill,2\nb,Drill,4,Saw,1\n",
        "a,saw,3\nA.,drill,2\nb,drill,4\nb,saw,1\n",
        "Our shop\nJob;Machine;Duration (min)\na;saw;3\n;drill;2\nb;drill;4\n;saw;1\n",
        "job_id,operation,machine_id,processing_time\n1,10,2,2\n2,1,2,4\n1,9,1,3\n2,2,1,1\n",
        "job,task,machine,time\na,Trim 1,saw,3\na,Bore 1,drill,2\nb,Bore 2,drill,4\nb,Trim 2,saw,1\n",
        "job,task,machine,time\na,A1,saw,3\na,A2,drill,2\nb,B2,saw,1\nb,B1,drill,4\n",
        "Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound\n"
        "   2   2  12345  678  6  6\nTimes\n 3 2\n 4 1\nMachines\n 1 2\n 2 1\n",
    ],
)
def test_one_shop_in_many_forms(read, text):
    assert read("jobshop", text)[0].instance.jobs == JOBS


def test_the_examples_are_one_shop():
    one, other = read_path("jobshop", EXAMPLES / "jobshop").cases
    assert one.instance == other.instance
    assert one.instance.jobs[1] == ((1, 4), (0, 5), (2, 1))
    assert {one.notation.name(0), other.notation.name(0)} == {"0", "1"}


def test_jobs_of_different_lengths_are_pointed_out(read):
    case, note = read("jobshop", "3 2\n0 3 1 2\n1 4\n-1 -1\n")
    assert case.instance.jobs == (JOBS[0], ((1, 4),), ())
    assert "not every job visits each machine once" in note.detail


@pytest.mark.parametrize(
    "text, cause",
    [
        ("3 2\n0 3 1 2\n1 4 0 1\n", "line 1: this line promises 3 jobs, but 2 follow"),
        ("1 2\n0 3 1 2\n1 4 0 1\n", "line 1: this line promises 1 jobs, but 2 follow"),
        ("2 2\n0 3 1 2\n1 4 0\n", "line 3: expected pairs 'machine duration' but found 3 numbers"),
        ("2 2\n3 0 2 1\n4 1 1 0\n", "line 2: there is no machine 3"),
        ("2 2\n0 3 1 2\n2 4 0 1\n", "line 3: there is no machine 2"),
        ("2 2\n0 3 1 2.5\n1 4 0 1\n", "line 2: expected a duration, a whole number"),
        ("2 2\n0 3 1 -2\n1 4 0 1\n", "line 2: expected a duration"),
        ("7 3 5 2\n5 4 7 9\n", "line 1: it is unclear which numbers are machines"),
        ("machine,duration\nsaw,3\ndrill,2\n", "line 2: expected 'jobs machines', or a header"),
        ("1 2 2 1\n2 2 1 1\n", "more than one way"),
        ("job,machine,duration\na,saw,1.5\n", "line 2: expected a duration, a whole number"),
        ("job,machine,duration\na,saw,1\nTotal,,1\n", "line 3: expected a machine"),
        ("job,step,machine,duration\na,1,saw,1\na,1,drill,2\n", "line 3: the job 'a' has step 1 twice"),
        ("job,step,machine,duration\na,2,saw,1\na,,drill,2\n", "line 3: expected the number of a step, but found an"),
        ("2 2\n0 3 1 2\n1 4 0 1\ninstance b\n1 1\n0 1\n", "line 1: .*above the line that starts the first"),
        ("2 2\nTimes\n3 2\n4 1\nMachines\n1 1\n2 1\n", "line 6: expected each machine once"),
        ("1 2\nTimes\n3 2\nMachines\n1 2\n" * 2, "give each instance its own file"),
        ("9999999999 2\n0 1\n", "limit"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read("jobshop", text)


def test_the_public_files(data):
    shops = {case.name.rpartition("/")[2]: case.instance for case in read_path("jobshop", data / "jobshop").cases}
    assert len(shops) == 34
    assert [(len(shops[name].jobs), shops[name].machines) for name in ("ft20", "ta41")] == [(20, 5), (30, 20)]


def test_taillards_files_hold_several_shops(here):
    heading = "Nb of jobs, Nb of Machines, Time seed\n"
    (here / "a").write_text(f"{heading}1 2 77\nTimes\n3 2\nMachines\n2 1\n{heading}1 2 78\nTimes\n5 6\nMachines\n1 2\n")
    shops = {case.name: case.instance.jobs for case in read_path("jobshop", "a").cases}
    assert shops == {"a#1": (((1, 3), (0, 2)),), "a#2": (((0, 5), (1, 6)),)}


@pytest.mark.parametrize(
    "durations, routes",
    [
        ([[3, 2], [4, 1]], [[1, 2], [2, 1]]),
        ([["Time", "O1", "O2"], ["J1", 3, 2], ["J2", 4, 1]], [["order", "O1", "O2"], ["J2", 2, 1], ["J1", 1, 2]]),
        ([["Job", "M1", "M2"], [1, 3, 2], [2, 1, 4]], [["Job", "Step 1", "Step 2"], [1, 1, 2], [2, 2, 1]]),
        ([[None, "Drill", "Saw"], ["a", 2, 3], ["b", 4, 1]], [["a", "Saw", "Drill"], ["b", "Drill", "Saw"]]),
    ],
)
def test_durations_and_routes_on_two_sheets(read, durations, routes):
    assert read("jobshop", workbook(Routes=routes, Durations=durations))[0].instance.jobs == JOBS


def test_two_sheets_under_the_same_machines_are_a_question(read):
    header = ["Job", "M1", "M2"]
    book = workbook(Times=[header, ["a", 3, 2], ["b", 1, 4]], Machines=[header, ["a", 1, 2], ["b", 2, 1]])
    with pytest.raises(InputError, match="a step of the route, or to a machine") as question:
        read("jobshop", book)
    assert {"format": "durations-by-step"} in offers(question.value)
    assert read("jobshop", book, format="durations-by-machine")[0].instance.jobs == JOBS


@pytest.mark.parametrize("routes", [[[1, 2]], [[1, 2], [2, 1], [1, 2]]])
def test_each_job_is_on_both_sheets(read, routes):
    with pytest.raises(InputError, match="not as many routes"):
        read("jobshop", workbook(Times=[[3, 2], [4, 1]], Machines=routes))

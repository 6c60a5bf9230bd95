"""SEND + MORE = MONEY for CP-SAT, as an ordinary script: each letter is another digit."""

from ortools.sat.python import cp_model

model = cp_model.CpModel()
digit = {letter: model.new_int_var(1 if letter in "SM" else 0, 9, letter) for letter in "SENDMORY"}


def number(word):
    return sum(10**place * digit[letter] for place, letter in enumerate(reversed(word)))


model.add_all_different(digit.values())
model.add(number("SEND") + number("MORE") == number("MONEY"))

solver = cp_model.CpSolver()
if solver.solve(model) == cp_model.OPTIMAL:
    print(solver.value(number("SEND")), "+", solver.value(number("MORE")), "=", solver.value(number("MONEY")))

% The same problem with a start time for each job. It derives `order` only so that its solutions can be checked.
include "disjunctive.mzn";
include "arg_sort.mzn";

int: n;
array[1..n] of int: hours;
array[1..n] of int: due;
array[1..n] of int: penalty;

array[1..n] of var 0..sum(hours): start;
constraint disjunctive(start, hours);
constraint forall(job in 1..n)(start[job] + hours[job] <= sum(hours));  % waiting never helps

array[1..n] of int: order :: output_only = arg_sort(fix(start));

solve :: int_search(start, smallest, indomain_min)
    minimize sum(job in 1..n)(penalty[job] * max(0, start[job] + hours[job] - due[job]));

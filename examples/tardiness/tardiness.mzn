% One machine does n jobs, one after another. Each hour by which a job is late costs its penalty.
include "alldifferent.mzn";

int: n;
array[1..n] of int: hours;
array[1..n] of int: due;
array[1..n] of int: penalty;

array[1..n] of var 1..n: order;  % the job in each position
constraint alldifferent(order);

array[1..n] of var int: finish = [sum(earlier in 1..position)(hours[order[earlier]]) | position in 1..n];

solve :: int_search(order, dom_w_deg, indomain_min)
    minimize sum(position in 1..n)(penalty[order[position]] * max(0, finish[position] - due[order[position]]));

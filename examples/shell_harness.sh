#!/bin/sh
# A harness for the command subject. It reads a trial and writes an outcome, each as one line of
# JSON. The "agent" is awk, whose floating point adds exactly only up to about 16 digits.
awk '{
  match($0, /[0-9]+ \+ [0-9]+/)
  split(substr($0, RSTART, RLENGTH), operand, / \+ /)
  printf "{\"reply\": \"%.0f\", \"cost\": 1}\n", operand[1] + operand[2]
}'

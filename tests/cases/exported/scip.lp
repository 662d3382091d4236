\ SCIP STATISTICS
\   Problem name     : pick
\   Variables        : 5 (5 binary, 0 integer, 0 implicit integer, 0 continuous)
\   Constraints      : 3
Maximize
 Obj: +5 x1 +4 x2 +3 x3 -2.5 x4 +6 x5 +10
Subject to
 c1: +2 x1 +3 x2 +1 x3 +1 x5 <= +4
 c2_lhs: +1 x1 +1 x2 +1 x4 >= +1
 c2_rhs: +1 x1 +1 x2 +1 x4 <= +2
 c3: +1 x3 -1 x4 = +0
Bounds
 0 <= x1 <= 1
 0 <= x2 <= 1
 0 <= x3 <= 1
 0 <= x4 <= 1
 1 <= x5 <= 1
Binaries
 x1 x2 x3 x4 x5
End

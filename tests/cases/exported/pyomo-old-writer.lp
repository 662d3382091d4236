\* Source Pyomo model name=unknown *\

max 
x6:
+5 x1
+4 x2
+3 x3
-2.5 x4
+6 x5
+10 ONE_VAR_CONSTANT

s.t.

c_u_x7_:
+2 x1
+3 x2
+1 x3
+1 x5
<= 4

r_l_x8_:
+1 x1
+1 x2
+1 x4
>= 1

r_u_x8_:
+1 x1
+1 x2
+1 x4
<= 2

c_e_x9_:
+1 x3
-1 x4
= 0

c_e_ONE_VAR_CONSTANT: 
ONE_VAR_CONSTANT = 1.0

bounds
   0 <= x1 <= 1
   0 <= x2 <= 1
   0 <= x3 <= 1
   0 <= x4 <= 1
   1 <= x5 <= 1
general
  x5
binary
  x1
  x2
  x3
  x4
end

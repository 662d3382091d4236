\* Source Pyomo model name=unknown *\

max 
o:
+10 ONE_VAR_CONSTANT
+5 x(0)
+4 x(1)
+3 x(2)
-2.5 x(3)
+6 on

s.t.

c_u_a_:
+2 x(0)
+3 x(1)
+1 x(2)
+1 on
<= 4

r_l_r_:
+1 x(0)
+1 x(1)
+1 x(3)
>= 1

r_u_r_:
+1 x(0)
+1 x(1)
+1 x(3)
<= 2

c_e_e_:
+1 x(2)
-1 x(3)
= 0

bounds
   1 <= ONE_VAR_CONSTANT <= 1
   0 <= x(0) <= 1
   0 <= x(1) <= 1
   0 <= x(2) <= 1
   0 <= x(3) <= 1
   1 <= on <= 1
general
  on
binary
  x(0)
  x(1)
  x(2)
  x(3)
end

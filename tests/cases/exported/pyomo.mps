* Source:     Pyomo MPS Writer
* Format:     Free MPS
*
NAME unknown
OBJSENSE
 MAX
ROWS
 N  o
 L  c_u_a_
 G  r_l_r_
 L  r_u_r_
 E  c_e_e_
 E  c_e_ONE_VAR_CONSTANT
COLUMNS
     x(0) o 5
     x(0) c_u_a_ 2
     x(0) r_l_r_ 1
     x(0) r_u_r_ 1
     x(1) o 4
     x(1) c_u_a_ 3
     x(1) r_l_r_ 1
     x(1) r_u_r_ 1
     x(2) o 3
     x(2) c_u_a_ 1
     x(2) c_e_e_ 1
     x(3) o -2.5
     x(3) r_l_r_ 1
     x(3) r_u_r_ 1
     x(3) c_e_e_ -1
     on o 6
     on c_u_a_ 1
     ONE_VAR_CONSTANT o 10
     ONE_VAR_CONSTANT c_e_ONE_VAR_CONSTANT 1
RHS
     RHS c_u_a_ 4
     RHS r_l_r_ 1
     RHS r_u_r_ 2
     RHS c_e_e_ 0
     RHS c_e_ONE_VAR_CONSTANT 1
BOUNDS
 BV BOUND x(0)
 BV BOUND x(1)
 BV BOUND x(2)
 BV BOUND x(3)
 LI BOUND on 1
 UI BOUND on 1
ENDATA

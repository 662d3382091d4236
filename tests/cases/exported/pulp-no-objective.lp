\* e *\
Minimize
OBJ: __dummy
Subject To
_C1: y >= 1
_dummy: __dummy = 0
_C2: __dummy <= 3
Bounds
 __dummy = 0
Binaries
y
End

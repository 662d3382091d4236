\* pick *\
Maximize
OBJ: 6 always_open_depot + 5 take_0 + 4 take_1 + 3 take_2 - 2.5 take_3
Subject To
_C1: take_0 + take_1 + take_3 >= 1
_C2: take_0 + take_1 + take_3 <= 2
_C3: take_2 - take_3 = 0
capacity: always_open_depot + 2 take_0 + 3 take_1 + take_2 <= 4
Bounds
 always_open_depot = 1
Generals
always_open_depot
Binaries
take_0
take_1
take_2
take_3
End

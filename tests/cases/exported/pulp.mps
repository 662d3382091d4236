*SENSE:Maximize
NAME          pick
ROWS
 N  OBJ
 L  capacity
 G  _C1
 L  _C2
 E  _C3
COLUMNS
    MARK      'MARKER'                 'INTORG'
    always_open_depot  capacity   1.000000000000e+00
    always_open_depot  OBJ        6.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    take_0    capacity   2.000000000000e+00
    take_0    _C1        1.000000000000e+00
    take_0    _C2        1.000000000000e+00
    take_0    OBJ        5.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    take_1    capacity   3.000000000000e+00
    take_1    _C1        1.000000000000e+00
    take_1    _C2        1.000000000000e+00
    take_1    OBJ        4.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    take_2    capacity   1.000000000000e+00
    take_2    _C3        1.000000000000e+00
    take_2    OBJ        3.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    take_3    _C1        1.000000000000e+00
    take_3    _C2        1.000000000000e+00
    take_3    _C3       -1.000000000000e+00
    take_3    OBJ       -2.500000000000e+00
    MARK      'MARKER'                 'INTEND'
RHS
    RHS       capacity   4.000000000000e+00
    RHS       _C1        1.000000000000e+00
    RHS       _C2        2.000000000000e+00
    RHS       _C3        0.000000000000e+00
BOUNDS
 FX BND       always_open_depot   1.000000000000e+00
 BV BND       take_0  
 BV BND       take_1  
 BV BND       take_2  
 BV BND       take_3  
ENDATA

*SENSE:Minimize
NAME          e
ROWS
 N  OBJ
 G  _C1
 L  _C2
COLUMNS
    __dummy   OBJ        1.000000000000e+00
    MARK      'MARKER'                 'INTORG'
    y         _C1        1.000000000000e+00
    MARK      'MARKER'                 'INTEND'
RHS
    RHS       _C1        1.000000000000e+00
    RHS       _C2        3.000000000000e+00
BOUNDS
 FX BND       __dummy    0.000000000000e+00
 BV BND       y       
ENDATA

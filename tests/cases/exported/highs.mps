NAME        
OBJSENSE
  MAX
ROWS
 N  Obj     
 L  r0      
 L  r1      
 E  r2      
 L  r3      
 N  r4      
COLUMNS
    MARK0000  'MARKER'                 'INTORG'
    c0        Obj       5
    c0        r0        2
    c0        r1        1
    c0        r4        1
    c1        Obj       4
    c1        r0        3
    c1        r1        1
    c2        Obj       3
    c2        r0        1
    c2        r2        1
    c3        Obj       -2.5
    c3        r1        1
    c3        r2        -1
    c4        Obj       6
    c4        r0        1
    MARK0001  'MARKER'                 'INTEND'
RHS
    RHS_V     Obj       -10
    RHS_V     r0        4
    RHS_V     r1        2
    RHS_V     r3        3
RANGES
    RANGE     r1        1
BOUNDS
 BV BOUND     c0      
 BV BOUND     c1      
 BV BOUND     c2      
 BV BOUND     c3      
 FX BOUND     c4        1
ENDATA

* SCIP STATISTICS
*   Problem name     : pick
*   Variables        : 5 (5 binary, 0 integer, 0 implicit integer, 0 continuous)
*   Constraints      : 3
NAME          pick
OBJSENSE
  MAX
ROWS
 N  Obj 
 L  c1 
 L  c2 
 E  c3 
COLUMNS
    INTSTART  'MARKER'                            'INTORG'                           
    x1        Obj                              5  c2                               1 
    x1        c1                               2 
    x2        Obj                              4  c1                               3 
    x2        c2                               1 
    x3        Obj                              3  c1                               1 
    x3        c3                               1 
    x4        Obj                           -2.5  c3                              -1 
    x4        c2                               1 
    x5        Obj                              6  c1                               1 
    INTEND    'MARKER'                            'INTEND'                           
RHS
    RHS       c1                               4  c2                               2 
    RHS       c3                               0  Obj                            -10 
RANGES
    RANGE     c2                               1 
BOUNDS
 BV Bound     x1                                 
 BV Bound     x2                                 
 BV Bound     x3                                 
 BV Bound     x4                                 
 LO Bound     x5                               1 
 UP Bound     x5                               1 
ENDATA
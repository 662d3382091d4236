\ File written by HiGHS .lp file handler
min
 obj: 
st
 r0: +1 x(0,0) +1 x(1,1) <= +1
bounds
 x(0,0) <= 1
 x(0,1) <= 1
 x(1,0) <= 1
 x(1,1) <= 1
 end <= 1
bin
 x(0,0)
 x(0,1)
 x(1,0)
 x(1,1)
 end
gen
semi
end

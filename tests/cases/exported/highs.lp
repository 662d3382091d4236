\ File written by HiGHS .lp file handler
max
 obj: +5 c0 +4 c1 +3 c2 -2.5 c3 +6 c4  +10
st
 r0: +2 c0 +3 c1 +1 c2 +1 c4 <= +4
 r1lo: +1 c0 +1 c1 +1 c3 >= +1
 r1up: +1 c0 +1 c1 +1 c3 <= +2
 r2: +1 c2 -1 c3 = +0
 r3: <= +3
bounds
 c0 <= 1
 c1 <= 1
 c2 <= 1
 c3 <= 1
 c4 = 1
bin
 c0
 c1
 c2
 c3
gen
 c4
semi
end

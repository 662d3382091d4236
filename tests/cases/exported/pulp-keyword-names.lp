\* a_b *\
Maximize
OBJ: bin + e1 + end + free + gen + max + st + x(1,2)
Subject To
1_cap: bin + end <= 1
end: st <= 1
Binaries
bin
e1
end
free
gen
max
st
x(1,2)
End

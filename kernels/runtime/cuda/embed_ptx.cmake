# cmake -DFROM=a.ptx -DTO=a.inc -P embed_ptx.cmake: makes PTX a string literal.
# A driver refuses a version of PTX that is newer than itself, so this claims that of CUDA 12.0, which is all it uses.
file(READ ${FROM} text)
string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version 8.0" text "${text}")
file(WRITE ${TO} "R\"ptx(${text})ptx\"\n")

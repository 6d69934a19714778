# Defines NAME in OUTPUT as the digest of INPUT, touching the file only when that changes.
file(SHA256 ${INPUT} digest)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define ${NAME} \"${digest}\"\n")

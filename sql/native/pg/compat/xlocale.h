/* conda-forge's PostgreSQL was configured on a glibc that still had this header. */
#include <locale.h>

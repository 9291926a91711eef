/* Floating division by zero is defined, so `!isfinite(r)` can be true. */
#include <math.h>
float ratio(int distance, int elapsed)
{
    float r = (float)distance / (float)elapsed;
    if (!isfinite(r)) //= true is covered; false is covered
        return 0.0f;
    return r;
}

/* `percent > 100` can be true. */
void log_error(const char *file, int line);
#define LOG_ASSERT(c) do { if (!(c)) log_error(__FILE__, __LINE__); } while (0)
int set_duty(int percent)
{
    LOG_ASSERT(percent <= 100);
    if (percent > 100) //= true is covered; false is covered
        percent = 100;
    return percent;
}

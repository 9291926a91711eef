#define FENCEPOST_DISARM() (void)0
#define FENCEPOST_SUSPEND() (void)0
#define RESUME_TRAPS() (void)0

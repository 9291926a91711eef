/* ---- Traps: the pages of the scripted devices are protected, and each access to them is single-stepped ---- */

#if FENCEPOST_TRAPS
/* The key of the device at `address`, which has `size` bytes. */
#define REGISTER(address, size) AT(address, (size) - 1)
#define EXPECT_READ_COUNT(device, count) fencepost_add('n', "a device read", device, 0, OF_INT(count), __LINE__)
/* A call of the weak `function`, or of the fixed `address`, continues in `stub`. The entry's name is the stub's address. */
#define OVERRIDE(function, stub) fencepost_add('o', FENCEPOST_POINTER(stub), 0, 0, OF_POINTER(function), __LINE__)
#define TRAP_ADDRESS(stub, address) fencepost_add('j', FENCEPOST_POINTER(stub), 0, 0, OF_POINTER(address), __LINE__)
#define ARM_TRAPS() fencepost_arm_traps(__LINE__)
#define DISARM_TRAPS() fencepost_disarm_traps()
#define FENCEPOST_PAGE_SIZE 4096ul

/* The state of the signal handlers. It shares no page with a device. */
__attribute__((used, aligned(FENCEPOST_PAGE_SIZE))) struct {
    /* The addresses of the protected pages, and then 0. The assembly below reads them. */
    unsigned long pages[2 * FENCEPOST_SCRIPT_LENGTH + 1];
    /* Whether each page was mapped for a fixed address. */
    char is_mapped[2 * FENCEPOST_SCRIPT_LENGTH];
    /* The first byte of each overridden function, which a breakpoint instruction replaces. */
    unsigned char *breakpoints[FENCEPOST_SCRIPT_LENGTH], saved_code[FENCEPOST_SCRIPT_LENGTH];
    int breakpoint_count;
    /* The line of the call under test, or 0 while the traps are disarmed. */
    int line;
    /* The device that the single-stepped instruction accesses, or 0, and its previous content. */
    unsigned long long device, saved_bits;
    char is_write;
    __attribute__((aligned(FENCEPOST_PAGE_SIZE))) char stack[32 * FENCEPOST_PAGE_SIZE];
} fencepost_traps;

long fencepost_call_kernel(long, long, long, long, long number);
void fencepost_enter_handler(void), fencepost_leave_handler(void);

/* This is assembly because instrumented C, as for gcov, may access a protected page. A protection of 0 denies all access,
   and 3 allows reads and writes. The system calls are mprotect (10) and rt_sigreturn (15). */
__asm__(".pushsection .text\n"
        "fencepost_call_kernel: mov %r8, %rax; mov %rcx, %r10; mov $-1, %r8; xor %r9d, %r9d; syscall; ret\n"
        "fencepost_protect_pages: mov %edi, %edx; mov $4096, %esi; lea fencepost_traps(%rip), %r8\n"
        "1: mov (%r8), %rdi; test %rdi, %rdi; jz 2f; mov $10, %eax; syscall; add $8, %r8; jmp 1b\n"
        "2: ret\n"
        "fencepost_enter_handler: push %rdi; push %rsi; push %rdx; mov $3, %edi; call fencepost_protect_pages\n"
        "mov (%rsp), %rdx; mov 8(%rsp), %rsi; mov 16(%rsp), %rdi; call fencepost_handle_signal\n"
        "add $24, %rsp; mov %eax, %edi; jmp fencepost_protect_pages\n"
        "fencepost_leave_handler: mov $15, %eax; syscall\n"
        ".popsection");

/* Installs `handler` for SIGSEGV (11) and SIGTRAP (5), with SA_SIGINFO, SA_ONSTACK, SA_RESTORER and SA_NODEFER. */
void fencepost_set_handlers(void (*handler)(void))
{
    long action[4] = {(long)handler, 0x4C000004, (long)fencepost_leave_handler, 0};
    long stack[3] = {(long)fencepost_traps.stack, 0, sizeof fencepost_traps.stack};

    fencepost_call_kernel((long)stack, 0, 0, 0, 131 /* sigaltstack */);
    fencepost_call_kernel(11, (long)action, 0, 8, 13 /* rt_sigaction */);
    fencepost_call_kernel(5, (long)action, 0, 8, 13 /* rt_sigaction */);
}

/* Returns the index of the page that contains `address`, or else that of the terminating 0. */
int fencepost_find_page(unsigned long address)
{
    int index = 0;

    while (fencepost_traps.pages[index] && fencepost_traps.pages[index] != (address & -FENCEPOST_PAGE_SIZE)) {
        index++;
    }
    return index;
}

/* Adds the page that contains `address` to the protected pages, and maps it if it doesn't exist. */
void fencepost_add_page(unsigned long address)
{
    long page = (long)(address & -FENCEPOST_PAGE_SIZE);
    int index = fencepost_find_page(address);

    if (!fencepost_traps.pages[index]) {
        /* MAP_PRIVATE, MAP_ANONYMOUS and MAP_FIXED_NOREPLACE: this fails for the page of a variable. */
        fencepost_traps.is_mapped[index] = fencepost_call_kernel(page, FENCEPOST_PAGE_SIZE, 3, 0x100022, 9 /* mmap */) == page;
        fencepost_traps.pages[index] = (unsigned long)page;
        fencepost_traps.pages[index + 1] = 0;
    }
}

/* Stores `byte` at `code`, and returns the previous byte. A protection of 5 allows reads and execution, and 7 also writes. */
unsigned char fencepost_patch_code(unsigned char *code, unsigned char byte)
{
    long page = (long)((unsigned long)code & -FENCEPOST_PAGE_SIZE);
    unsigned char previous_byte = *code;

    fencepost_call_kernel(page, FENCEPOST_PAGE_SIZE, 7, 0, 10 /* mprotect */);
    *(volatile unsigned char *)code = byte;
    fencepost_call_kernel(page, FENCEPOST_PAGE_SIZE, 5, 0, 10 /* mprotect */);
    return previous_byte;
}

void fencepost_arm_traps(int line)
{
    struct fencepost_entry *entry;

    fencepost_traps.line = line;
    for (entry = fencepost_script; entry < fencepost_end; entry++) {
        /* A scan spans at most two pages. */
        if (entry->role != 'c' && entry->device && entry->remaining_count > 0) {
            fencepost_add_page(entry->device / 8);
            fencepost_add_page(entry->device / 8 + (unsigned long)(entry->stride * (entry->remaining_count - 1)));
        } else if (entry->role == 'o') {
            fencepost_traps.breakpoints[fencepost_traps.breakpoint_count] = FENCEPOST_POINTER(entry->bits);
            fencepost_traps.saved_code[fencepost_traps.breakpoint_count++] = fencepost_patch_code(FENCEPOST_POINTER(entry->bits), 0xCC);
        }
    }
    fencepost_set_handlers(fencepost_enter_handler);
    fencepost_protect_pages(0);
}

void fencepost_disarm_traps(void)
{
    int index;

    fencepost_protect_pages(3);
    for (index = 0; fencepost_traps.pages[index]; index++) {
        if (fencepost_traps.is_mapped[index]) {
            fencepost_call_kernel((long)fencepost_traps.pages[index], FENCEPOST_PAGE_SIZE, 0, 0, 11 /* munmap */);
        }
    }
    while (fencepost_traps.breakpoint_count > 0) {
        index = --fencepost_traps.breakpoint_count;
        fencepost_patch_code(fencepost_traps.breakpoints[index], fencepost_traps.saved_code[index]);
    }
    if (fencepost_traps.line) {
        fencepost_set_handlers(0);
    }
    fencepost_traps.line = 0;
    fencepost_traps.pages[0] = 0;
    fencepost_traps.device = 0;
}

/* Runs before an instruction accesses `address`. If that reads a device, stores the scripted value there. */
void fencepost_begin_access(unsigned long address, int is_write)
{
    struct fencepost_entry *entry, *next = 0, *read_count = 0;
    int is_device = fencepost_traps.is_mapped[fencepost_find_page(address)];

    for (entry = fencepost_script; entry < fencepost_end; entry++) {
        if (entry->role != 'c' && entry->device / 8 == address) {
            is_device = 1;
            if (entry->role == 'n') {
                read_count = entry;
            } else if (entry->remaining_count > 0 && fencepost_is_due_before(entry, next)) {
                next = entry;
            }
        }
    }
    if (read_count && (!is_write || (next && next->role == 'r')) && read_count->bits-- == 0) {
        fencepost_fail(read_count->line, "a device", "read more often than expected");
    }
    if (!next) {
        if (is_device && is_write) {
            fencepost_fail(fencepost_traps.line, "a device", "written more often than expected");
        }
        return;
    }
    fencepost_traps.device = next->device;
    fencepost_traps.is_write = (char)is_write;
    __builtin_memcpy(&fencepost_traps.saved_bits, (void *)address, next->device % 8 + 1);
    /* An instruction that reads and then writes is reported as one write. */
    if (next->role == 'r') {
        float single = (float)fencepost_decode_float(next->bits);
        int is_single = next->kind == 'f' && next->device % 8 + 1 == sizeof single;

        __builtin_memcpy((void *)address, is_single ? (void *)&single : (void *)&next->bits, next->device % 8 + 1);
        fencepost_advance_entry(next);
    }
}

/* Runs after the instruction that accessed `device`. Checks what it wrote, and restores the memory. */
void fencepost_end_access(unsigned long long device)
{
    unsigned long size = device % 8 + 1;
    long long actual;
    float single;

    if (fencepost_traps.is_write) {
        if (!fencepost_take('w', 0, device)) {
            fencepost_fail(fencepost_traps.line, "a device", "written more often than expected");
        }
        /* The bytes beyond `size` are the sign extension of the expected value. */
        actual = fencepost_entry->bits;
        __builtin_memcpy(&actual, FENCEPOST_POINTER(device / 8), size);
        if ((fencepost_entry->kind == 'f' || fencepost_entry->kind == 'r') && size == sizeof single) {
            __builtin_memcpy(&single, &actual, sizeof single);
            actual = fencepost_encode_float(single);
        }
        FENCEPOST_CHECK_ENTRY("a device write", actual);
    }
    __builtin_memcpy(FENCEPOST_POINTER(device / 8), &fencepost_traps.saved_bits, size);
}

/* Returns the protection with which the program continues. `information` is a siginfo_t, and `context` a ucontext_t. */
__attribute__((used)) int fencepost_handle_signal(int signal_number, const unsigned long *information, unsigned long *context)
{
    enum { FAULT_ADDRESS = 2, INSTRUCTION_POINTER = 21, FLAGS = 22, ERROR_CODE = 24, TRAP_FLAG = 0x100, WRITE_FLAG = 2 };
    unsigned long long device = fencepost_traps.device;
    struct fencepost_entry *entry;

    if (signal_number == 5 && (context[FLAGS] & TRAP_FLAG)) {
        context[FLAGS] ^= TRAP_FLAG;
        fencepost_traps.device = 0;
        if (device) {
            fencepost_end_access(device);
        }
        return 0;
    }
    for (entry = fencepost_script; entry < fencepost_end; entry++) {
        /* A breakpoint is reported after its one-byte instruction. */
        if (entry->role == (signal_number == 5 ? 'o' : 'j') && (unsigned long)entry->bits + (signal_number == 5) == context[INSTRUCTION_POINTER]) {
            context[INSTRUCTION_POINTER] = (unsigned long)entry->name;
            return 0;
        }
    }
    if (signal_number == 5 || !fencepost_traps.pages[fencepost_find_page(information[FAULT_ADDRESS])]) {
        fencepost_fail(fencepost_traps.line, "the call", "crashed, or accessed a device that the test doesn't expect");
    }
    fencepost_begin_access(information[FAULT_ADDRESS], (context[ERROR_CODE] & WRITE_FLAG) != 0);
    context[FLAGS] |= TRAP_FLAG;
    return 3;
}
#endif

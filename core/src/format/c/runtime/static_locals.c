/* ---- Static locals: they have no name here, so without processes all variables of this file are reset ---- */

#if !FENCEPOST_FORKS && defined(__ELF__)
/* The assembler orders subsections by number, so these labels enclose the variables that the compiler emits later. */
#define FENCEPOST_ENCLOSE(section, name) \
    ".pushsection " section "\nfencepost_" name "_start:\n.subsection 99\nfencepost_" name "_end:\n.popsection\n"
__asm__(FENCEPOST_ENCLOSE(".data", "data") FENCEPOST_ENCLOSE(".bss", "bss")
        ".pushsection .bss.fencepost_saved\nfencepost_saved_data: .space fencepost_data_end - fencepost_data_start\n.popsection");
extern char fencepost_data_start[], fencepost_data_end[], fencepost_bss_start[], fencepost_bss_end[], fencepost_saved_data[];
#endif

/* Gives static locals their initial values. Fails if an earlier test may have changed them, and they can't be reset. */
void fencepost_reset_static_locals(int line)
{
    static char is_used FENCEPOST_PERSISTENT;
#if !FENCEPOST_FORKS && defined(__ELF__)
    static volatile char data_probe = 1, bss_probe;
    __UINTPTR_TYPE__ data = (__UINTPTR_TYPE__)fencepost_data_start, data_size = (__UINTPTR_TYPE__)fencepost_data_end - data;
    __UINTPTR_TYPE__ bss = (__UINTPTR_TYPE__)fencepost_bss_start, bss_size = (__UINTPTR_TYPE__)fencepost_bss_end - bss;

    /* The probes are outside the labels if the compiler puts variables in other sections. */
    if ((__UINTPTR_TYPE__)&data_probe - data < data_size && (__UINTPTR_TYPE__)&bss_probe - bss < bss_size) {
        __asm__ __volatile__("" : : : "memory");
        if (is_used) {
            __builtin_memcpy(fencepost_data_start, fencepost_saved_data, data_size);
            __builtin_memset(fencepost_bss_start, 0, bss_size);
        } else {
            __builtin_memcpy(fencepost_saved_data, fencepost_data_start, data_size);
        }
        __asm__ __volatile__("" : : : "memory");
        is_used = 1;
        fencepost_reset();
        return;
    }
#endif
    if (is_used) {
        fencepost_fail(line, "static locals can't be reset", "build without -fdata-sections and -flto, or run this test alone");
    }
    is_used = 1;
}

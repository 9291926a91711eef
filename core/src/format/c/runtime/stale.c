/* ---- Staleness: the assembler embeds the present source, and a test of the copy fails if that has changed ---- */

#define NEEDS_CURRENT_COPY() fencepost_check_sources(__LINE__)

#ifdef __APPLE__
#define FENCEPOST_SECTION(lines) ".const\n" lines ".text\n"
#elif defined(__ELF__)
#define FENCEPOST_SECTION(lines) ".pushsection .rodata\n" lines ".popsection\n"
#else
#define FENCEPOST_SECTION(lines) ".section .rdata\n" lines ".text\n"
#endif
#define FENCEPOST_EMBED(index, lines) \
    extern const char fencepost_text_##index[] __asm__("fencepost_text_" #index); \
    __asm__(FENCEPOST_SECTION("fencepost_text_" #index ":\n" lines ".ascii \"" FENCEPOST_TERMINATOR "\"\n"))
#define FENCEPOST_TERMINATOR "\\377\\000\\376\\001"

/* Embeds the whole file at `path`. */
#define EMBED_FILE(index, path) FENCEPOST_EMBED(index, ".incbin \"" path "\"\n")

/* Embeds `ranges` of the file at `path`, which are pairs of an offset and a length, if the file still has `size` bytes.
   The size is measured in a section that takes no memory. */
#define EMBED_RANGES(index, path, size, ranges) \
    FENCEPOST_EMBED(index, \
        ".pushsection .fencepost_sizes, \"\"\n1: .incbin \"" path "\"\n2: .popsection\n" \
        ".macro fencepost_range offset, length\n.incbin \"" path "\", \\offset, \\length\n.endm\n" \
        ".if 2b - 1b == " #size "\n" ranges ".endif\n.purgem fencepost_range\n")
#define RANGE(offset, length) "fencepost_range " #offset ", " #length "\n"

/* Fails unless the FNV-1a hash of `text`, without its carriage returns, equals `expected`. */
void fencepost_check_source(int line, const char *path, const char *text, unsigned long expected)
{
    unsigned long hash = 2166136261ul;

    for (; text[0] != '\377' || text[1] != '\000' || text[2] != '\376' || text[3] != '\001'; text++) {
        if (*text != '\r') {
            hash = (hash ^ (unsigned char)*text) * 16777619ul & 0xFFFFFFFFul;
        }
    }
    if (hash != expected) {
        fencepost_fail(line, path, "changed, so the instrumented copy is stale; refresh it with: " FENCEPOST_REFRESH_COMMAND);
    }
}

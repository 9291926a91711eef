/* Runs each program on SAMPLE_COUNT inputs and prints one line per query, in order:
   `met` with an optional trace, `missed`, or `unreachable` if every possible run was completed. */

enum { MAX_STEP_COUNT = 40 };

extern const struct program *const programs[];

/* The outputs of the steps that were defined, and the ending of the last step that started. */
struct run {
    int defined_step_count;
    unsigned long output_hashes[MAX_STEP_COUNT];
    enum ending ending;
};

static unsigned program_facts[MAX_SITE_COUNT];
/* Per site, the facts that a run with a timeout might have recorded. */
static unsigned undecided_facts[MAX_SITE_COUNT];

static enum ending execute_step(int sample, int step) {
    prepare_step(sample, step);
    reset_instrumentation(program->site_count);
    enum ending ending = setjmp(step_exit);
    if (ending == RETURNED) {
        record_output(program->function());
        record_final_state();
    }
    record_output(ending);
    return undefined.operation_count ? UNDEFINED : ending;
}

static void execute_run(int sample, struct run *run) {
    int step_count = 1 + sample % program->max_step_count, is_original = mutant_site == NO_SITE;
    run->defined_step_count = 0;
    run->ending = RETURNED;
    for (int step = 0; step < step_count && run->ending == RETURNED; step++) {
        run->ending = execute_step(sample, step);
        if (run->ending == UNDEFINED || run->ending == TIMEOUT) break;
        run->output_hashes[run->defined_step_count++] = output_hash;
        for (int site = 0; is_original && site < program->site_count; site++) program_facts[site] |= step_facts[site];
    }
    if (is_original && undefined.operation_count == 1 && undefined.site != NO_SITE)
        program_facts[undefined.site] |= undefined.fact;
    if (is_original && run->ending == TIMEOUT) memset(undecided_facts, 0xff, sizeof undecided_facts);
}

static void execute_mutant(int sample, int site, enum change change, const struct run *original) {
    struct run mutant;
    mutant_site = site;
    mutant_change = change;
    execute_run(sample, &mutant);
    mutant_site = NO_SITE;
    if (mutant.ending == TIMEOUT) undecided_facts[site] |= KILLED(change);
    for (int step = 0; step < mutant.defined_step_count && step < original->defined_step_count; step++)
        if (mutant.output_hashes[step] != original->output_hashes[step]) program_facts[site] |= KILLED(change);
}

static void print_answer(const struct query *query, int sample) {
    struct run run;
    int is_unreachable = program->is_exhaustive && !(undecided_facts[query->site] & query->facts);
    printf(sample >= 0 ? "met" : is_unreachable ? "unreachable" : "missed");
    is_tracing = sample >= 0 && query->needs_trace;
    if (is_tracing) execute_run(sample, &run);
    is_tracing = 0;
    printf("\n");
}

static void answer_queries(void) {
    /* Per query, the first sample that met it, or -1. */
    int samples[program->query_count + 1];
    memset(samples, -1, sizeof samples);
    memset(program_facts, 0, sizeof program_facts);
    memset(undecided_facts, 0, sizeof undecided_facts);
    /* A program with static state makes several calls per sample, and takes fewer samples to compensate. */
    int sample_count = program->max_step_count > 1 ? SAMPLE_COUNT / 4 : SAMPLE_COUNT;
    for (int sample = 0; sample < sample_count; sample++) {
        struct run original;
        memset(infections, 0, program->site_count * sizeof *infections);
        execute_run(sample, &original);
        for (int index = 0; index < program->query_count; index++) {
            const struct query *query = &program->queries[index];
            if (samples[index] >= 0) continue;
            if (original.defined_step_count && query->facts & infections[query->site])
                execute_mutant(sample, query->site, __builtin_ctz(query->facts / KILLED(0)), &original);
            if ((program_facts[query->site] & query->facts) == query->facts) samples[index] = sample;
        }
    }
    for (int index = 0; index < program->query_count; index++) print_answer(&program->queries[index], samples[index]);
}

int main(void) {
    for (int index = 0; programs[index]; index++) {
        select_program(programs[index]);
        if (program->site_count > MAX_SITE_COUNT || program->max_step_count > MAX_STEP_COUNT) {
            fprintf(stderr, "seed %lu exceeds MAX_SITE_COUNT or MAX_STEP_COUNT\n", program->seed);
            return 1;
        }
        answer_queries();
    }
    return 0;
}

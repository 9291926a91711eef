/* Both outcomes are feasible, in either evaluation order of the two calls. */
int read_channel(int channel);
int is_above(void) { if (read_channel(0) > read_channel(1)) return 1; return 0; }
//= true is covered; false is covered

/* Every outcome is feasible: the union may hold a pointer or an integer. */
struct value { int tag; union { int number; int *ref; }; };
int is_large(struct value v) { return v.tag == 2 ? *v.ref > 3 : v.number > 1; }
//= true is covered, covered, covered; false is covered, covered, covered

//! Completes a random function body with the declarations that it uses.

use crate::generator::Generator;
use crate::markup::{Rendering, render_markup};

pub const FUNCTION_NAME: &str = "f";

/// The greatest value of `b` in an exhaustive program. The engine receives it as a configured range.
pub const MAX_EXHAUSTIVE_B: u32 = 7;

/// The longest sequence of calls to a function that has static locals.
const MAX_STEP_COUNT: u32 = 32;

/// Each parameter's name and type. The instrumented function reads them from `inputs`.
const PARAMETERS: [(&str, &str); 10] = [
    ("a", "signed char "),
    ("b", "unsigned char "),
    ("n", "int "),
    ("z", "float "),
    ("p", "int *"),
    ("q", "int *"),
    ("s", "struct node *"),
    ("t", "struct node *"),
    ("v", "union word *"),
    ("w", "union word *"),
];

/// Each local's name and declaration, as markup. The runtime owns those that are static or addressable.
/// In this table and the next, a declaration refers only to earlier ones.
const LOCALS: [(&str, &str); 11] = [
    ("lookup", "static const short lookup[5] = {3, -1, 200, 3, 0};"),
    ("count", "‹static unsigned char count;¦›"),
    ("total", "‹static int total;¦›"),
    ("x", "int x = a;"),
    ("y", "‹int ¦›y = b;"),
    ("u", "int u‹¦ = 0, u_is_set = 0›;"),
    ("h", "float h = z;"),
    ("cells", "‹int cells[4] = {0};¦__builtin_memset(cells, 0, sizeof cells);›"),
    ("r", "int *r = cells;"),
    ("m", "union word m = {a};"),
    ("job", "‹struct node job = {0};¦job = (struct node){0};›"),
];

/// The declarations at file scope, which only the source contains: `runtime/oracle.h` has their counterparts.
const FILE_SCOPE_DECLARATIONS: [(&str, &str); 17] = [
    (
        "node",
        "struct node { int value; short items[3]; unsigned flags : 3; signed level : 4; int *link; struct node *next; };",
    ),
    ("word", "union word { int whole; unsigned char bytes[4]; short halves[2]; float real; };"),
    ("shared", "int shared;"),
    ("table", "int table[4];"),
    ("hidden", "static int hidden;"),
    ("status", "volatile int status;"),
    ("port", "volatile unsigned char port;"),
    ("on_event", "static void on_event(int code) { hidden = code; }"),
    ("read_sensor", "int read_sensor(void);"),
    ("send_value", "void send_value(int value);"),
    ("send_buffer", "void send_buffer(const int *pointer);"),
    ("fill_buffer", "void fill_buffer(int *pointer);"),
    ("acquire_buffer", "int *acquire_buffer(void);"),
    ("update_node", "void update_node(struct node *pointer);"),
    ("subscribe", "void subscribe(void (*callback)(int));"),
    ("wait_tick", "void wait_tick(void);"),
    ("reset_system", "_Noreturn void reset_system(void);"),
];

pub struct GeneratedProgram {
    pub seed: u64,
    pub profile: &'static str,
    /// The instrumented text is the function's compound statement alone.
    pub rendering: Rendering,
    /// The parameters and file-scope names in use, and `&name` for each global whose address is taken.
    pub names: Vec<&'static str>,
    /// The only inputs are `a` and `b`, so the driver enumerates every run.
    pub is_exhaustive: bool,
    pub max_step_count: u32,
}

fn contains_identifier(text: &str, name: &str) -> bool {
    text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').any(|word| word == name)
}

/// Prepends to `markup` the `declarations` that it uses, directly or indirectly. Returns their names.
fn prepend_declarations(
    markup: &mut String,
    declarations: &[(&'static str, &str)],
    format_declaration: fn(&str) -> String,
) -> Vec<&'static str> {
    let mut names = Vec::new();
    for &(name, declaration) in declarations.iter().rev() {
        if contains_identifier(&render_markup(markup).source, name) {
            markup.insert_str(0, &format_declaration(declaration));
            names.push(name);
        }
    }
    names
}

pub fn generate_program(seed: u64) -> GeneratedProgram {
    let mut generator = Generator::new(seed);
    let mut body = generator.generate_body();
    let locals = prepend_declarations(&mut body, &LOCALS, |declaration| format!("{declaration}\n"));
    let body_source = render_markup(&body).source;
    let parameters: Vec<_> =
        PARAMETERS.into_iter().filter(|(name, _)| contains_identifier(&body_source, name)).collect();
    let signature: Vec<_> = parameters.iter().map(|(name, ty)| format!("{ty}{name}")).collect();
    let signature = if signature.is_empty() { "void".into() } else { signature.join(", ") };
    let prologue: String = parameters.iter().map(|(name, ty)| format!("{ty}{name} = inputs.{name}; ")).collect();
    let mut markup = format!("‹long {FUNCTION_NAME}({signature}) ¦›{{‹¦{prologue}›\n{body}}}\n");

    let mut names =
        prepend_declarations(&mut markup, &FILE_SCOPE_DECLARATIONS, |declaration| format!("‹{declaration}\n¦›"));
    names.extend(parameters.iter().map(|(name, _)| name));
    names.extend(["&shared", "&table"].into_iter().filter(|address| body_source.contains(address)));
    let has_state = locals.iter().any(|name| ["count", "total"].contains(name));
    GeneratedProgram {
        seed,
        profile: generator.profile,
        rendering: render_markup(&markup),
        is_exhaustive: !has_state && names.iter().all(|name| ["a", "b"].contains(name)),
        names,
        max_step_count: if has_state { MAX_STEP_COUNT } else { 1 },
    }
}

//! How a helper becomes a symbol that generated code can call.

/// Defines ordinary functions, and exports each as `eir_<name>` by the C convention. A helper that
/// is not `Pure` takes `ctx: &mut Ctx` first. The other types are `Term` (also for `Bin`),
/// `Fallible`, `u64`, `i64`, `usize` and `f64`. A `Bool` is a `u64`.
macro_rules! export {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty
        $body:block)*) => {$(
        $(#[$meta])*
        $vis fn $name($($arg: $type),*) -> $result $body

        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(export_name = concat!("eir_", stringify!($name)))]
            extern "C" fn exported($($arg: $type),*) -> $result {
                $crate::landing::guarded(move || $name($($arg),*))
            }
        };
    )*};
}

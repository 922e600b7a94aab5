/* Goes after the prelude, where device code asserts. Only an optimising GCC drops the call that the
 * GPU's library lacks. */
__attribute__((__noreturn__, __nothrow__)) void
rootball_host_assert_(const char *, const char *, unsigned, const char *) __asm__("__assert_fail");

__attribute__((copy(rootball_device_), __noreturn__, __noinline__, __optimize__("O1"))) static void
rootball_assert_fail_(const char *condition, const char *file, unsigned line, const char *function)
{
    if (__builtin_acc_on_device(5))
        __builtin_trap();
    rootball_host_assert_(condition, file, line, function);
}

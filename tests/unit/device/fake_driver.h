#ifndef ROOTBALL_TESTS_DEVICE_FAKE_DRIVER_H
#define ROOTBALL_TESTS_DEVICE_FAKE_DRIVER_H

/* CUDA_ERROR_NOT_SUPPORTED: the fake driver's answer to all that needs a real GPU. */
enum { FAKE_NOT_SUPPORTED = 801 };

/* Hears of each call that the fake driver serves, by its symbol. `detail` is "" for most. */
__attribute__((visibility("default"))) extern void (*fake_listener)(const char *call,
                                                                    const char *detail);

#endif

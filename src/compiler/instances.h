/* One C++ construct gives a kernel for each instance of the template or generic lambda around it.
 * Both texts declare a static string beside the construct, so each compiler makes one for each
 * instance, whose symbol tells which. They are blank until the symbols have been paired. */
#ifndef ROOTBALL_COMPILER_INSTANCES_H
#define ROOTBALL_COMPILER_INSTANCES_H

#define INSTANCE_NAME "rootball_instance" /* then the construct's number */
#define INSTANCE_BLANK "rootball?unnamed" /* as long as a digest() */

/* The parameter that tells a lambda's scope from all others, in any compiler's symbols. */
#define LAMBDA_TAG "rootball_lambda_"

#endif

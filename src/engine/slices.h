/* An update of the device, in an allocation that others point into as well. Its own slices are sent
 * whole. The rest may be the program's idea of its data too, so that is sent where the device has
 * stored nothing. */
#ifndef ROOTBALL_ENGINE_SLICES_H
#define ROOTBALL_ENGINE_SLICES_H

#include "engine/plan/plan.h"

/* For the overlaps of a plan that has been sent. Fails where it cannot tell how far a slice goes.
 */
rootball_status rbi_send_slices(rootball_device *device, const struct rbi_request *request,
                                rbi_overlaps *overlaps);

#endif

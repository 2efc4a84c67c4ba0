#pragma once

#include <functional>

#include "filbert/run_options.h"

namespace filbert {

// Runs `work`, during which the library calls `callback` on this thread about ten times a second.
// Throw from it to cancel. It is for calls that take no RunOptions, such as building a Design.
void run_cancellably(ProgressCallback callback, const std::function<void()>& work);

// Throws if the work that this thread is doing has been cancelled. A long loop in a term or a
// density of your own may call it too.
void stop_if_cancelled();

}  // namespace filbert

#pragma once

#include <filbert/fit.h>

#include <cstdlib>
#include <iomanip>
#include <iostream>

// Prints a fit's estimates and findings, and returns the exit status that it deserves.
inline int report(const filbert::Fit& fit) {
  for (std::size_t i = 0; i < fit.names.size(); ++i) {
    const filbert::Summary& row = fit.summary[i];
    std::cout << std::setw(12) << fit.names[i] << std::fixed << std::setprecision(3) << std::setw(8)
              << row.mean << "  (" << row.lower << " to " << row.upper << ")\n";
  }
  for (const filbert::Finding& finding : fit.findings) std::cout << finding.message << '\n';
  return fit.converged() ? EXIT_SUCCESS : EXIT_FAILURE;
}

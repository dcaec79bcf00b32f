// C++ names: namespaces, a template, an operator and overloads.

#include "spin.h"

namespace shapes {

template <typename T>
struct Grid {
  FRAME void fill(T /*value*/) { spin(0.05); }
  FRAME void operator()(int /*row*/, int /*column*/) { spin(0.05); }
};

FRAME void scale(int /*factor*/) { spin(0.05); }
FRAME void scale(const char* /*factor*/) { spin(0.05); }

}  // namespace shapes

int main() {
  shapes::Grid<double> grid;
  grid.fill(1);
  grid(1, 2);
  shapes::scale(2);
  shapes::scale("2");
}

namespace shapes {
struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};
struct Named { const char *name = "unnamed"; virtual void rename(const char *to) { name = to; } };
template <class T, int Sides> struct Polygon final : Shape, virtual Named {
  T side{1};
  double area() const override { return side * side * Sides; }
};
enum class Error : char { tooSmall = -1, tooLarge };
template <template <class, int> class Kind, class... Sizes> Shape *make(Sizes...) { return new Kind<float, sizeof...(Sizes)>; }
}  // namespace shapes

struct Guard { Guard(); ~Guard(); };
inline Guard shared;
void check(double);

double measure(double (shapes::Shape::*method)() const) {
  static thread_local int calls;
  Guard guard;
  auto *shape = shapes::make<shapes::Polygon>(1, 2.0);
  auto area = [&] { return (shape->*method)() + ++calls; };
  try {
    check(area());
  } catch (shapes::Error error) {
    if (dynamic_cast<shapes::Named *>(shape)) throw;
  } catch (...) {
    delete shape;
    return 0;
  }
  return area();
}

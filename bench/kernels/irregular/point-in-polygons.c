/* The first of some polygons that holds each point, by bounding boxes and then the crossing rule. */
#include "harness.h"
#include <math.h>

typedef struct { float x, y; } Point;
typedef struct { Point low, high; int first, count; } Polygon;

static int holds(const Polygon *polygon, const Point *corners, Point p) {
  if (p.x < polygon->low.x || p.x > polygon->high.x || p.y < polygon->low.y || p.y > polygon->high.y) return 0;
  const Point *c = corners + polygon->first;
  int inside = 0;
  for (int i = 0, j = polygon->count - 1; i < polygon->count; j = i++)
    if ((c[i].y > p.y) != (c[j].y > p.y) && p.x < (c[j].x - c[i].x) * (p.y - c[i].y) / (c[j].y - c[i].y) + c[i].x) inside = !inside;
  return inside;
}

KERNEL void locate(int n, int count, int *region, const Point *points, const Polygon *polygons, const Point *corners) {
  for (int i = 0; i < n; i++) {
    int k = 0;
    while (k < count && !holds(&polygons[k], corners, points[i])) k++;
    region[i] = k;
  }
}

int main(void) {
  int n = size(400000), count = size(40), sides = 3 + size(17);
  int *region = ints(n, 1);
  Point *points = (Point *)floats(2 * n), *corners = (Point *)floats(2 * count * sides), *centres = (Point *)floats(2 * count);
  Polygon *polygons = (Polygon *)ints(6 * count, 1);
  for (int k = 0; k < count; k++) {
    Point o = centres[k];
    polygons[k] = (Polygon){{o.x - 0.2f, o.y - 0.2f}, {o.x + 0.2f, o.y + 0.2f}, k * sides, sides};
    for (int s = 0; s < sides; s++) {
      float r = 0.2f * corners[k * sides + s].x, angle = 6.28f * s / sides;
      corners[k * sides + s] = (Point){o.x + r * cosf(angle), o.y + r * sinf(angle)};
    }
  }
  start();
  locate(n, count, region, points, polygons, corners);
  stop();
}

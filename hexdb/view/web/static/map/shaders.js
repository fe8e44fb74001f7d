// Each pixel finds its place on the flat lattice, and from that its cell, edge and corner.

export const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 offset;  // from the tile's origin
layout(location = 1) in vec2 share;   // of the way across the tile

uniform mat3 view;     // from space to the screen and a depth
uniform vec3 origin;   // of the tile, already on the screen
uniform float span;    // of the tile, in samples
uniform vec2 size;     // less than that where the diamond ends

out vec2 lattice;
out float depth;

void main() {
  vec3 place = origin + view * offset;
  lattice = min(share * span, size);
  depth = place.z;
  gl_Position = vec4(place.xy, 0, 1);
}`;

export const FRAGMENT_SHADER = `#version 300 es
precision highp float;

uniform mediump sampler2DArray colors;  // the cells, then 3 images of edges or 2 of corners
uniform vec3 outside;                   // the color where the map has no cell
uniform float crispness;                // 0 blends samples; 1 draws hexagons
uniform float outline;                  // how strongly cells are outlined
uniform float pixelRatio;

in vec2 lattice;
in float depth;
out vec4 color;

// A vertex of the pixel's triangle, and its barycentric weight.
struct Vertex { vec2 at; float weight; vec2 slope; };

vec4 texel(vec2 at, int image) {
  return texelFetch(colors, ivec3(at, image), 0);
}

vec4 cell(Vertex vertex) {
  vec4 found = texel(vertex.at, 0);
  return vec4(mix(outside, found.rgb, ceil(found.a)), found.a);
}

void heavierFirst(inout Vertex p, inout Vertex q) {
  if (q.weight > p.weight) {
    Vertex heavier = q;
    q = p;
    p = heavier;
  }
}

void main() {
  ivec3 extent = textureSize(colors, 0);
  mat2 perPixel = mat2(dFdx(lattice), dFdy(lattice));
  vec2 rhombus = clamp(floor(lattice), vec2(0), vec2(extent.xy - 2));
  vec2 within = lattice - rhombus;
  bool isLower = within.x > within.y;
  vec2 along = isLower ? vec2(1, 0) : vec2(0, 1), across = 1.0 - along;

  Vertex a = Vertex(rhombus, 1.0 - dot(within, along), -along);
  Vertex b = Vertex(rhombus + along, dot(within, along - across), along - across);
  Vertex c = Vertex(rhombus + 1.0, dot(within, across), across);
  heavierFirst(a, b);
  heavierFirst(b, c);
  heavierFirst(a, b);

  // The pixel is in a's cell, whose nearest side is where a and b weigh the same.
  float toSide = a.weight - b.weight;
  float sidePixels = toSide / max(length((a.slope - b.slope) * perPixel), 1e-9);
  vec4 own = cell(a), next = cell(b);
  vec3 blended = a.weight * own.rgb + b.weight * next.rgb + c.weight * cell(c).rgb;
  vec3 crisp = mix(next.rgb, own.rgb, min(0.5 + sidePixels, 1.0));
  vec3 paint = mix(blended, crisp, crispness);
  float line = clamp(0.5 + 0.55 * pixelRatio - sidePixels, 0.0, 1.0) * ceil(max(own.a, next.a));
  float isDark = step(dot(paint, vec3(0.3, 0.6, 0.1)), 0.22);
  paint = mix(paint, vec3(0.05 + 0.6 * isDark), outline * line);
  float isCoast = ceil(own.a * next.a) * step(0.25, abs(own.a - next.a));
  float coast = isCoast * clamp(0.5 + 0.6 * pixelRatio - sidePixels, 0.0, 1.0);
  paint = mix(paint, vec3(0.05 + 0.8 * isDark), 0.7 * coast);

  if (extent.z > 1) {
    vec4 part;
    float inside;  // how far the pixel is within the stroke or the dot, in lattice steps
    if (extent.z == 4) {
      vec2 way = abs(a.at - b.at);
      part = texel(min(a.at, b.at), way.y == 0.0 ? 1 : way.x == 0.0 ? 3 : 2);
      inside = 0.07 - toSide / 2.0;
    } else {
      vec2 away = within - (1.0 + along) / 3.0;
      part = texel(rhombus, isLower ? 1 : 2);
      inside = 0.2 - sqrt(dot(away, away) - away.x * away.y);
    }
    float cover = clamp(0.5 + inside / length(perPixel[0]), 0.0, 1.0);
    paint = mix(paint, part.rgb, part.a * mix(1.0, cover, min(4.0 * outline, 1.0)));
  }

  // Only the very rim of a globe is dimmed, so that colors stay true to the legend.
  color = vec4(paint * mix(0.55, 1.0, smoothstep(-0.1, 0.55, depth)), 1);
}`;

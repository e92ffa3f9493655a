/**
 * Draws all cells in one call, VERTICES vertices each, from textures: instancing is many times
 * slower where WebGL runs in software. One of FLAT, SOLID and SPHERE is defined.
 */
import { Mark } from "./modes";

/** The height of a flat cell that does not stand out, and the part of its edge left to such a cube. */
export const THINNEST = 0.16;
export const SMALLEST = 0.34;

export const TEXTURE_WIDTH = 2048;

export const VERTEX = `
uniform highp sampler2D points, colours, markings;
uniform vec4 vertices[VERTICES], edges[VERTICES];
uniform vec3 cutFrom, cutTo;
uniform float fill, rise;
uniform ivec3 chosen;
varying vec4 toEdges;
varying vec3 seen;
varying float side;
flat varying vec3 paint;
flat varying int flags;

vec4 texel(highp sampler2D table, int i) {
  return texelFetch(table, ivec2(i % ${TEXTURE_WIDTH}, i / ${TEXTURE_WIDTH}), 0);
}

void main() {
  int cell = gl_VertexID / VERTICES;
  vec4 vertex = vertices[gl_VertexID % VERTICES];
  vec4 colour = texel(colours, cell);
  int marks = int(round(255.0 * texel(markings, cell).r));
  bool selected = cell >= chosen.x && cell < chosen.y;
  flags = marks + (selected ? 4 : 0) + (cell == chosen.z ? 8 : 0);
  paint = colour.rgb;
  toEdges = edges[gl_VertexID % VERTICES];
  side = 1.0;
#if defined(FLAT)
  vec3 centre = texel(points, cell).xyz;
  float height = rise > 0.0 ? ${THINNEST} + rise * colour.a : 0.0;
  vec3 point = centre + vec3(vertex.xy * fill, (vertex.z - 0.5) * height);
  side = 1.0 - vertex.w;
#elif defined(SOLID)
  vec3 centre = texel(points, cell).xyz;
  float weight = rise > 0.0 && marks == 0 && !selected ? colour.a : 1.0;
  vec3 point = centre + vertex.xyz * fill * mix(${SMALLEST}, 1.0, weight);
#else
  mat3 corners = mat3(texel(points, 3 * cell).xyz, texel(points, 3 * cell + 1).xyz, texel(points, 3 * cell + 2).xyz);
  vec3 centre = corners * vec3(1.0 / 3.0);
  vec3 point = mix(centre, corners * vertex.xyz, mix(1.0, fill, vertex.w));
  point *= 1.0 + mix(-${THINNEST}, rise * colour.a, vertex.w) / length(corners[0]);
#endif
  seen = (modelViewMatrix * vec4(point, 1.0)).xyz;
  bool cut = any(lessThan(centre, cutFrom)) || any(greaterThan(centre, cutTo));
  gl_Position = cut ? vec4(2.0, 2.0, 2.0, 1.0) : projectionMatrix * vec4(seen, 1.0);
}`;

export const FRAGMENT = `
uniform vec3 light, waits, path, accent, damage;
uniform float outlines;
varying vec4 toEdges;
varying vec3 seen;
varying float side;
flat varying vec3 paint;
flat varying int flags;

void main() {
  float edge = min(min(toEdges.x, toEdges.y), min(toEdges.z, toEdges.w));
  float pixel = fwidth(edge);
  // A cell of a few pixels has no room for a frame, so a mark takes all of it.
  float tiny = smoothstep(0.1, 0.2, max(fwidth(toEdges.x), fwidth(toEdges.z)));
  float frame = 1.0 - smoothstep(0.14 - pixel / 2.0, 0.14 + pixel / 2.0, edge);
  vec3 colour = paint;
  if ((flags & ${Mark.unknown}) != 0) colour = mix(colour, damage, max(tiny, step(5.0, mod(gl_FragCoord.x - gl_FragCoord.y, 8.0))));
  if ((flags & ${Mark.waiting}) != 0) colour = mix(colour, waits, max(1.0 - frame, tiny));
  colour = mix(colour, vec3(0.42), outlines * (1.0 - tiny) * (1.0 - smoothstep(pixel, 1.6 * pixel, edge)));
  if ((flags & 4) != 0) colour = mix(colour, accent, max(frame, 0.5 * tiny));
  if ((flags & 8) != 0) colour = mix(colour, accent, 0.7 * max(frame, tiny));
  if ((flags & ${Mark.critical}) != 0) colour = mix(colour, path, max(frame, tiny));

  // What faces the viewer keeps the legend's colour, and so do the tops of flat cells.
  vec3 normal = normalize(cross(dFdx(seen), dFdy(seen)));
  float shade = min(1.06, 1.0 + 0.26 * (dot(normal, light) - light.z));
#ifdef FLAT
  shade *= 0.9;
#endif
  gl_FragColor = vec4(colour * mix(1.0, shade, side), 1.0);
}`;

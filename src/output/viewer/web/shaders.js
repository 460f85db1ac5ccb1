// The shaders. Places are measured from the camera's target, in units of its distance.

const COMMON = `#version 300 es
precision highp float;
uniform mat3 camera; // right, up, back
uniform vec2 lens;
uniform float perLength;
uniform float ground;
vec4 project(vec3 place) {
  const float NEAR = 0.02, FAR = 200.0;
  vec3 seen = place * camera - vec3(0, 0, 1);
  return vec4(seen.xy * lens, (seen.z * (FAR + NEAR) + 2.0 * FAR * NEAR) / (NEAR - FAR), -seen.z);
}
`;

export const SOLID = [
  `${COMMON}
layout(location = 0) in vec3 vertex;
layout(location = 1) in vec3 vertexNormal;
layout(location = 2) in mat3 axes;
layout(location = 5) in vec3 centre;
layout(location = 6) in vec4 instanceColour;
uniform float isShadow;
out vec3 place, smoothNormal;
out vec4 colour;
void main() {
  place = (centre + axes * vertex) * perLength;
  if (isShadow > 0.0) place.z = ground;
  vec3 size = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
  smoothNormal = axes * (vertexNormal / size * (size.x / size));
  if (smoothNormal != vec3(0)) smoothNormal = normalize(smoothNormal);
  colour = instanceColour;
  gl_Position = project(place);
}`,
  `${COMMON}
uniform float isShadow;
uniform vec4 water; // The centre and half size of a sea, or zero.
in vec3 place, smoothNormal;
in vec4 colour;
out vec4 result;
void main() {
  vec3 facet = cross(normalize(dFdx(place)), normalize(dFdy(place)));
  vec3 normal = normalize(smoothNormal == vec3(0) ? facet : smoothNormal);
  vec3 toEye = normalize(camera[2] - place);
  if (dot(facet, toEye) * dot(facet, normal) < 0.0) normal = -normal;
  // Real waves are too gentle to be seen by their shading alone.
  if (water.z > 0.0) normal = normalize(normal * vec3(2.2, 2.2, 1));
  // The light turns with the camera, so no side is ever left dark.
  vec3 light = normalize(0.55 * camera[2] - 0.45 * camera[0] + vec3(0, 0, -0.75));
  vec3 ambient = mix(vec3(0.10, 0.11, 0.14), vec3(0.30, 0.33, 0.39), 0.5 - 0.5 * normal.z);
  float direct = 0.66 * max(dot(normal, light), 0.0) + 0.2 * max(dot(normal, toEye), 0.0);
  vec3 lit = pow(colour.rgb, vec3(2.2)) * (ambient + direct);
  float opacity = colour.a;
  if (water.z > 0.0) {
    float grazing = pow(1.0 - min(abs(dot(normal, toEye)), 1.0), 4.0);
    vec3 sun = normalize(vec3(-0.7 * camera[2].xy + 0.3 * camera[0].xy, -0.65));
    float glint = pow(max(dot(normal, normalize(sun + toEye)), 0.0), 140.0);
    lit = mix(0.8 * lit, vec3(0.30, 0.48, 0.66), 0.75 * grazing) + vec3(0.05, 0.16, 0.24) * glint;
    opacity = mix(opacity, 1.0, 0.4 * grazing);
    opacity *= 1.0 - smoothstep(0.6, 1.0, length((place.xy - water.xy) / water.zw));
  } else {
    lit += 0.16 * pow(max(dot(normal, normalize(light + toEye)), 0.0), 48.0);
  }
  result = isShadow > 0.0 ? vec4(0, 0, 0, 0.3) : vec4(pow(min(lit, 1.0), vec3(1.0 / 2.2)), 1) * opacity;
}`,
];

export const GRID = [
  `${COMMON}
out vec2 place;
void main() {
  place = 2.5 * vec2(gl_VertexID % 2 * 2 - 1, gl_VertexID / 2 * 2 - 1);
  gl_Position = project(vec3(place, ground));
}`,
  `${COMMON}
uniform vec3 grid; // The target's place among the cells, and the cells in a unit.
in vec2 place;
out vec4 result;
float lines(vec2 cell) {
  vec2 pixel = fwidth(cell);
  vec2 nearness = 1.0 - min(abs(fract(cell + 0.5) - 0.5) / pixel, 1.0);
  // Lines that crowd together fade before they shimmer.
  nearness *= 1.0 - smoothstep(0.08, 0.35, pixel);
  return max(nearness.x, nearness.y);
}
void main() {
  vec2 cell = grid.xy + place * grid.z;
  float fade = 1.0 - smoothstep(0.2, 1.3, length(place));
  result = vec4(0.55, 0.68, 0.85, 1) * fade * (0.06 + max(0.14 * lines(cell), 0.3 * lines(cell / 5.0)));
}`,
];

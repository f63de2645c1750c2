// What a browser needs to put the inbox on a home screen. It fetches these files without the login's cookie.
import { readFileSync } from "node:fs";
import { packageFile } from "../../system/package.js";
import type { Route } from "../route.js";

const ICONS = [192, 512].map((size) => ({ src: `icon-${size}.png`, sizes: `${size}x${size}`, type: "image/png" }));

/** The addresses are relative, so that they also hold behind a proxy that serves the inbox below a path. */
const MANIFEST = {
  name: "autoloop",
  start_url: "./",
  scope: "./",
  display: "standalone",
  background_color: "#fafafb",
  icons: ICONS.map((icon) => ({ ...icon, purpose: "any maskable" })),
};

export const INSTALL_ROUTES: Route[] = [
  {
    method: "GET",
    path: "/manifest.json",
    access: "public",
    handle: () => ({ status: 200, type: "application/manifest+json", text: JSON.stringify(MANIFEST) }),
  },
  ...ICONS.map(({ src, type }): Route => ({
    method: "GET",
    path: `/${src}`,
    access: "public",
    handle: () => ({ status: 200, type, bytes: readFileSync(packageFile(`dist/web/${src}`)) }),
  })),
];

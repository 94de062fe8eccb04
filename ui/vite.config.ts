import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // Everything is read from the program itself, and the content security policy allows no inline asset.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 2000 },
});

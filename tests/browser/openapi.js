// Validates the served OpenAPI document, and the server's answers against it.
import assert from "node:assert/strict";
import SwaggerParser from "@apidevtools/swagger-parser";
import Ajv from "ajv";

const { document, answers } = JSON.parse(process.argv[2]);
const api = await SwaggerParser.validate(document, { resolve: { external: false } });
const ajv = new Ajv({ strict: false, validateFormats: false });
for (const [path, answer] of Object.entries(answers)) {
  const { schema } = api.paths[path].get.responses[200].content["application/json"];
  assert.ok(ajv.validate(schema, answer), `${path}: ${ajv.errorsText()}`);
}

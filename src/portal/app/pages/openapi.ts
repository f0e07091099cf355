import { getText } from "../core/api.ts";

// As much of OpenAPI as the reference shows.

interface Schema {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly items?: Schema;
  readonly properties?: Record<string, Schema>;
  readonly required?: readonly string[];
  readonly allOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
}

interface Body {
  readonly description?: string;
  readonly content?: Record<string, { readonly schema?: Schema }>;
}

export interface Operation {
  readonly tags: readonly string[];
  readonly summary: string;
  readonly description?: string;
  readonly "x-scope": string;
  readonly parameters?: readonly Member[];
  readonly requestBody?: Body;
  readonly responses: Record<string, Body>;
}

export interface Description {
  readonly paths: Record<string, Record<string, Operation>>;
  readonly components: { readonly schemas: Record<string, Schema> };
}

export async function loadDescription(path: string): Promise<Description> {
  const [yaml, text] = await Promise.all([import("js-yaml"), getText(path)]);
  return yaml.load(text) as Description;
}

export function jsonSchemaOf(body: Body | undefined): Schema | undefined {
  return body?.content?.["application/json"]?.schema;
}

export function typeName(schema: Schema): string {
  if (schema.$ref) return schema.$ref.slice(schema.$ref.lastIndexOf("/") + 1);
  if (schema.enum) return schema.enum.map(String).join(" | ");
  if (schema.items) return `list of ${typeName(schema.items)}`;
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" | ");
  if (schema.allOf?.[0]) return typeName(schema.allOf[0]);
  if (schema.properties) return `{ ${Object.keys(schema.properties).join(", ")} }`;
  return [schema.type ?? "any"].flat().join(" | ");
}

export interface Member {
  readonly name: string;
  readonly required?: boolean;
  readonly description?: string;
  readonly schema: Schema;
}

export function membersOf(schema: Schema, api: Description): Member[] {
  if (schema.$ref) return membersOf(api.components.schemas[typeName(schema)] ?? {}, api);
  if (schema.allOf) return schema.allOf.flatMap((part) => membersOf(part, api));

  return Object.entries(schema.properties ?? {}).map(([name, member]) => ({
    name,
    schema: member,
    required: schema.required?.includes(name),
    description: member.description,
  }));
}

/** Finds what declares a name, following imports between the project's own modules. */
import type { AnyNode } from "acorn";
import { isFunctionNode, namesIn, nodesUnder } from "../compile/source.ts";
import { declaredBy } from "../transform/free-names.ts";
import type { Survey } from "../transform/survey.ts";
import { childrenOf } from "../transform/syntax.ts";

/** A node in its module. */
export interface Spot {
  readonly node: AnyNode;
  /** From its parent outwards. */
  readonly around: readonly AnyNode[];
  readonly survey: Survey;
}

/** The module that a specifier means in another, if it is one of the project's. */
export type Importer = (specifier: string, from: Survey) => Survey | undefined;

const MAX_REEXPORTS = 16;

const wordOf = (node: AnyNode): string => (node.type === "Literal" ? String(node.value) : namesIn(node)[0]);

/** The node is a declarator, a function, a class, a type, a parameter or an exported expression. */
export class Declarations {
  constructor(private readonly importer: Importer) {}

  private exported(name: string, specifier: AnyNode, from: Survey, depth: number): Spot | undefined {
    const survey = depth < MAX_REEXPORTS ? this.importer(wordOf(specifier), from) : undefined;
    if (survey === undefined) return undefined;
    const around = [survey.program];
    for (const node of survey.program.body) {
      if (node.type === "ExportDefaultDeclaration" && name === "default")
        return { node: node.declaration, around, survey };
      const passed =
        node.type === "ExportAllDeclaration" && !node.exported && this.exported(name, node.source, survey, depth + 1);
      if (passed) return passed;
      if (node.type !== "ExportNamedDeclaration") continue;
      const listed = node.specifiers.find(({ exported }) => wordOf(exported) === name);
      if (listed && node.source) return this.exported(wordOf(listed.local), node.source, survey, depth + 1);
      if (listed || declaredBy(node).includes(name))
        return this.find(listed ? wordOf(listed.local) : name, { around, survey }, depth + 1);
    }
    return undefined;
  }

  find(name: string, { around: all, survey }: Omit<Spot, "node">, depth = 0): Spot | undefined {
    const at = all.findIndex(
      (outer) => survey.declaredIn(outer).has(name) || typesIn(outer).some((type) => declaredBy(type).includes(name)),
    );
    if (at < 0) return undefined;
    const around = all.slice(at);
    const [scope] = around;
    const parameter = isFunctionNode(scope) ? scope.params.find((param) => namesIn(param).includes(name)) : undefined;
    if (parameter) return { node: parameter, around, survey };
    if ("id" in scope && namesIn(scope.id ?? null).includes(name))
      return { node: scope, around: around.slice(1), survey };
    const statements = isFunctionNode(scope) ? nodesUnder(scope.body) : [...typesIn(scope), ...childrenOf(scope)];
    const statement = statements.find((one) => declaredBy(one).includes(name));
    const node = statement && "declaration" in statement ? statement.declaration : statement;
    if (node?.type === "ImportDeclaration") {
      const specifier = node.specifiers.find(({ local }) => local.name === name);
      if (specifier?.type === "ImportNamespaceSpecifier") return undefined;
      return this.exported(
        specifier?.type === "ImportSpecifier" ? wordOf(specifier.imported) : "default",
        node.source,
        survey,
        depth,
      );
    }
    if (node?.type !== "VariableDeclaration") return node ? { node, around, survey } : undefined;
    const declarator = node.declarations.find(({ id }) => namesIn(id).includes(name));
    return declarator && { node: declarator, around: [node, ...around], survey };
  }
}

function typesIn(scope: AnyNode): AnyNode[] {
  const statements: AnyNode[] = scope.type === "Program" || scope.type === "BlockStatement" ? scope.body : [];
  return statements.filter(({ type }) => /^TS(Interface|TypeAlias)/.test(type));
}

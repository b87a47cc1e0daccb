/** From the inputs that differed to the chain of causes behind each rebuilt function. */
import type { Change } from '@defuse/graph';
import type { FileChange } from '@defuse/history';
import { listed } from '@defuse/wording';
import { append, type CompiledFile } from './compiled-file';
import type { Labeller } from './demangle';
import { clausesOf } from './file-changes';

/** Where a chain begins. */
export interface Cause {
  readonly kind:
    FileChange['kind'] | 'body' | 'global' | 'arguments' | 'module' | 'new' | 'first-build' | 'evicted' | 'other';
  /** The function, global, flag or file. */
  readonly name?: string;
}

interface OwnCause extends Cause {
  /** Follows `f:`. It begins with `its`, with a verb, or with `the`. */
  readonly text: string;
}

/** A function that depends on a callee whose inputs changed too. */
interface Link {
  readonly relation: string;
  readonly callee: string;
}

export interface Reason {
  readonly cause: OwnCause;
  /** Absent where the cause is the function's own. */
  readonly link?: Link;
  /** The function in which the chain begins. */
  readonly root: string;
  readonly depth: number;
  /** What else would have rebuilt it. */
  readonly also: readonly string[];
}

/** These only pass on the result of an earlier stage. */
const DERIVED = new Set(['simplified', 'transformed']);
export const CALLEE_ROLES = new Set(['inlines', 'may inline', 'calls']);
const LINKS_SPELLED_OUT = 4;
const TOOLS: Readonly<Record<string, readonly FileChange['kind'][]>> = {
  defuse: ['defuse'],
  compiler: ['compiler'],
  flags: ['compiler', 'flag'],
};

export class Causes {
  /** Causes come before their effects. */
  readonly reasons = new Map<string, Reason>();

  private constructor(
    private readonly file: CompiledFile,
    /** With paths as they are shown. */
    private readonly changes: readonly FileChange[] | null,
    private readonly label: Labeller,
  ) {}

  static async of(file: CompiledFile, changes: readonly FileChange[] | null, label: Labeller): Promise<Causes> {
    const causes = new Causes(file, changes, label);
    await causes.trace();
    return causes;
  }

  /** Such as `inlines next_token, whose body changed`. */
  describe(subject: string): string {
    const { cause, depth, root } = this.reasons.get(subject) as Reason;
    const links = this.chainOf(subject, LINKS_SPELLED_OUT).map(({ relation, callee }, at) => {
      const goesOn = at + 1 < depth;
      const name = this.shown(callee);
      if (relation === 'calls')
        return `calls ${name}, whose inferred attributes changed${goesOn ? ' because it ' : ' because '}`;
      return `${relation} ${name}, ${goesOn ? 'which ' : ''}`;
    });
    if (depth > LINKS_SPELLED_OUT) links.push(`depends in turn on ${this.shown(root)}, `);
    if (links.length === 0) return cause.text;
    const lead = links.join('');
    if (cause.text.startsWith('the '))
      return lead.endsWith('because ') ? lead + cause.text : `${lead}for which ${cause.text}`;
    if (cause.text.startsWith('its '))
      return lead + (lead.endsWith('because ') ? cause.text : `whose ${cause.text.slice(4)}`);
    return `${lead}${lead.endsWith('because ') ? 'it' : 'which'} ${cause.text}`;
  }

  chainOf(subject: string, limit: number): Link[] {
    const chain: Link[] = [];
    for (
      let link = this.reasons.get(subject)?.link;
      link && chain.length < limit;
      link = this.reasons.get(link.callee)?.link
    )
      chain.push(link);
    return chain;
  }

  private shown(subject: string): string {
    return this.label(this.file.nameOf(subject));
  }

  /** Goes outwards from the functions that have a cause of their own, so that every chain is a shortest one. */
  private async trace(): Promise<void> {
    const dependents = new Map<string, { subject: string; link: Link; links: Link[] }[]>();
    const spell = (links: readonly Link[]): string[] =>
      links.map(({ relation, callee }) => `${relation} ${this.shown(callee)}, which changed too`);
    for (const subject of this.file.stepsOf.keys()) {
      const { own, links } = await this.directCauses(subject);
      if (own.length > 0)
        this.reasons.set(subject, {
          cause: own[0],
          root: subject,
          depth: 0,
          also: [...own.slice(1).map(({ text }) => text), ...spell(links)],
        });
      else for (const link of links) append(dependents, link.callee, { subject, link, links });
    }
    for (const [callee, { cause, root, depth }] of this.reasons) {
      for (const { subject, link, links } of dependents.get(callee) ?? []) {
        if (!this.reasons.has(subject))
          this.reasons.set(subject, {
            cause,
            link,
            root,
            depth: depth + 1,
            also: spell(links.filter((other) => other !== link)),
          });
      }
    }
    // What is left depends only on itself, around a cycle of calls that is now broken elsewhere.
    for (const subject of this.file.stepsOf.keys()) {
      const cause = { kind: 'other', text: 'is part of a cycle of calls whose order changed' } as const;
      if (!this.reasons.has(subject)) this.reasons.set(subject, { cause, root: subject, depth: 0, also: [] });
    }
  }

  private async directCauses(subject: string): Promise<{ own: OwnCause[]; links: Link[] }> {
    const steps = this.file.stepsOf.get(subject) ?? [];
    const alone = (cause: OwnCause) => ({ own: [cause], links: [] });
    if (this.changes === null && steps[0].changes === null)
      return alone({ kind: 'first-build', text: 'is built for the first time' });
    const changes = steps.flatMap((step) => step.changes ?? []);
    const tools = changes.flatMap(({ role, name }) => (role === 'tool' ? (TOOLS[name] ?? []) : []));
    if (tools.length > 0)
      return alone(this.fromFile(tools) ?? { kind: 'flag', text: 'the compiler or its flags changed' });
    const seen = [
      ...new Map(
        changes.filter(({ role }) => !DERIVED.has(role)).map((change) => [`${change.role}\t${change.name}`, change]),
      ).values(),
    ];
    // Without optimisation there is no simplify stage, and what is passed on is the body itself.
    const isUnsimplified = !this.file.functions.get(subject)?.stages.some(({ stage }) => stage === 'simplify');
    if (isUnsimplified && changes.some(({ role, name }) => role === 'simplified' && name === subject))
      seen.unshift({ role: 'body', name: subject, change: 'changed' });
    if (seen.length === 0)
      return alone(
        await this.withoutChanges(
          subject,
          steps.some((step) => step.changes === null),
          changes.length > 0,
        ),
      );

    const own: OwnCause[] = [];
    const links: Link[] = [];
    const counts = new Map<string, number>();
    for (const { name } of seen) counts.set(name, (counts.get(name) ?? 0) + 1);
    // A global comes or goes only because some body changed. One that does both has changed its role.
    const telling = seen.filter(
      ({ role, name, change }) =>
        change === 'changed' ||
        role === 'arguments' ||
        role === 'pass' ||
        role === 'defines' ||
        (change === 'added' && (counts.get(name) ?? 0) > 1 && name !== subject),
    );
    for (const change of telling.length > 0 ? telling : seen.slice(0, 1)) {
      const { role, name } = change;
      if (CALLEE_ROLES.has(role) && this.file.stepsOf.has(name))
        links.push({
          relation: change.change === 'changed' ? role : role === 'calls' ? 'no longer inlines' : `now ${role}`,
          callee: name,
        });
      else own.push(this.ownCause(subject, change));
    }
    const distinct = [...new Map(own.map((cause) => [cause.text, cause])).values()];
    const hasNewBody = distinct.some(({ kind }) => kind === 'body');
    return {
      own: distinct
        .filter(({ kind }) => !hasNewBody || kind !== 'other')
        .sort((left, right) => Number(right.kind === 'body') - Number(left.kind === 'body')),
      links,
    };
  }

  private fromFile(kinds: readonly FileChange['kind'][]): OwnCause | undefined {
    const changes = (this.changes ?? []).filter(({ kind }) => kinds.includes(kind));
    return changes.length === 0
      ? undefined
      : {
          kind: changes[0].kind,
          name: changes[0].name,
          text: listed(clausesOf(changes)).replace(/^Defuse/, 'the version of Defuse'),
        };
  }

  /** Where the source is as it was, what reached into it. */
  private get carrier(): string {
    const changes = this.changes ?? [];
    if (changes.some(({ kind }) => kind === 'source')) return '';
    const named = (kind: string): string[] =>
      changes.filter((change) => change.kind === kind && change.name !== '').map(({ name }) => name);
    const parts = ['header', 'flag'].flatMap((kind) =>
      named(kind).length === 0 ? [] : `the ${kind}${named(kind).length > 1 ? 's' : ''} ${listed(named(kind), 3)}`,
    );
    return parts.length === 0 ? '' : ` with ${parts.join(' or ')}`;
  }

  private async withoutChanges(subject: string, hasNewStage: boolean, wasPassedOn: boolean): Promise<OwnCause> {
    const name = this.file.nameOf(subject);
    const passes = this.fromFile(['pass', 'plugin']);
    if (!hasNewStage && !wasPassedOn) return { kind: 'evicted', text: 'its result had left the cache' };
    if (!this.file.notes.mapsBefore) return { kind: 'first-build', text: 'is built on its own for the first time' };
    if (subject !== '' && !(await this.file.irBefore.defines(subject))) return { kind: 'new', name, text: 'is new' };
    if (!hasNewStage)
      return (
        passes ?? {
          kind: 'other',
          text: subject === '' ? 'holds a function with assembly that changed' : 'its simplified IR changed',
        }
      );
    return (
      passes ??
      this.fromFile(['defuse', 'compiler', 'flag']) ?? {
        kind: 'other',
        name,
        text: 'is needed now, having been unused or inlined everywhere',
      }
    );
  }

  private ownCause(subject: string, { role, name, change }: Change): OwnCause {
    const shown = this.shown(name);
    const global = (text: string): OwnCause => ({ kind: 'global', name: this.file.nameOf(name), text });
    const what = name.startsWith('.c.') ? 'a constant' : `the global ${shown}`;
    switch (role) {
      case 'body':
        return { kind: 'body', name: this.file.nameOf(subject), text: `its body changed${this.carrier}` };
      case 'linkage':
        return {
          kind: 'body',
          name: this.file.nameOf(name),
          text: name === subject ? 'its linkage changed' : `holds ${shown}, whose linkage changed`,
        };
      case 'arguments':
        return {
          kind: 'arguments',
          text:
            change === 'removed'
              ? 'its callers no longer all pass the same constant'
              : 'its callers all pass one constant, which is new',
        };
      case 'reads':
        return global(
          change === 'changed'
            ? `reads ${what}, whose value changed${this.carrier}`
            : `reads ${what}, whose value is now known`,
        );
      case 'names':
        return global(
          change === 'changed'
            ? `uses ${shown}, whose declaration changed${this.carrier}`
            : `uses ${shown}, whose ${this.file.functions.has(name) ? 'body is no longer seen' : 'value is no longer known'}`,
        );
      case 'variable':
        return global(`uses ${shown}, whose definition changed`);
      case 'defines':
      case 'table':
        return global(
          change === 'changed'
            ? `holds ${what}, which changed${this.carrier}`
            : `${change === 'added' ? 'gains' : 'loses'} ${what}`,
        );
      case 'pass':
        return this.fromFile(['pass', 'plugin']) ?? { kind: 'pass', name, text: `the pass ${name} changed` };
      case 'module':
        return (
          (name === 'flags' && this.fromFile(['flag', 'compiler'])) || {
            kind: 'module',
            text: `the module's ${name} changed`,
          }
        );
      case 'context':
        return { kind: 'other', text: 'uses types, attributes, metadata or private constants that changed' };
      default:
        if (CALLEE_ROLES.has(role))
          return { kind: 'other', name: this.file.nameOf(name), text: `${role} ${shown}, whose other callers changed` };
        return {
          kind: 'other',
          name,
          text: `its input '${role} ${shown}' ${change === 'changed' ? change : `was ${change}`}`,
        };
    }
  }
}

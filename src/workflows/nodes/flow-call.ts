import { z } from 'zod';
import { valueField } from './fields.js';
import { defineNode, type Step } from './node-type.js';

export const flowCallNode = defineNode({
  type: 'flow.call',
  category: 'flow',
  summary: 'Runs another workflow, and gives its output.',
  kind: 'waiting',
  config: z.strictObject({
    workflowId: z.string().min(1).max(200).meta({ format: 'workflow' }).describe("A workflow's id or name."),
    input: valueField
      .optional()
      .describe(
        "A string is an expression, unless it holds `{{ }}`; anything else is a template. Default: the run's input.",
      ),
  }),
  compile({ workflowId, input = 'input' }, compiler) {
    let inputOf: (step: Step) => Promise<unknown>;
    if (typeof input === 'string' && !input.includes('{{')) {
      const expression = compiler.expression('input', input);
      inputOf = (step) => step.evaluate(expression);
    } else {
      const template = compiler.template('input', input);
      inputOf = async (step) => {
        const rendered = await step.render(template);
        step.showInput({ input: rendered });
        return rendered;
      };
    }
    return async (step) => step.callFlow(workflowId, step.memo === undefined ? await inputOf(step) : undefined);
  },
});

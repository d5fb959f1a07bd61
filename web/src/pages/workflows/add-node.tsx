import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { NodeType } from '../../api/types';
import { Button } from '../../ui/button';
import { Dialog } from '../../ui/dialog';
import { humanise } from '../../ui/format';

export function AddNode({ types, onAdd }: { types: readonly NodeType[]; onAdd(type: NodeType): void }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const add = (type: NodeType): void => {
    setOpen(false);
    onAdd(type);
  };
  return (
    <>
      <Button icon={Plus} label="Add node" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog wide title="Add a node" onClose={() => setOpen(false)}>
          {[...new Set(types.map(({ category }) => category))].map((category) => (
            <div key={category} className="stack tight">
              <h3>{humanise(category)}</h3>
              <div className="palette">
                {types
                  .filter((type) => type.category === category)
                  .map((type) => (
                    <button key={type.type} type="button" className="palette-item" onClick={() => add(type)}>
                      <strong>{type.type}</strong>
                      <span className="hint">{type.summary.replaceAll('`', '')}</span>
                    </button>
                  ))}
              </div>
            </div>
          ))}
        </Dialog>
      )}
    </>
  );
}

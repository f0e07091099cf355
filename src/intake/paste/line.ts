/** A non-blank line of a paste, with its surroundings. */
export interface Line {
  readonly text: string;
  readonly number: number;
  /** The next few lines, up to the end of the block. Valid only while this line is handled. */
  readonly following: readonly string[];
  readonly followsBlank: boolean;
  /** A hint only, since fences are often broken. */
  readonly isFenced: boolean;
}

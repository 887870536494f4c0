/-
Reports what a project's declarations use, and the axioms that they rest on.

Run it with `lake env lean --run`. Standard input has a line of JSON: `imports`, the modules to load;
`libraries`, whose modules are the project's own; `standard`, the axioms that any proof may use; and
`names`, the declarations whose axioms are wanted, or null for all of the project's. Names are only
looked up, so none of them can be code.
Standard output gets a line of JSON for each declaration. That includes, marked `outside`, those of
other libraries through which a `sorry` or another axiom that is not standard comes in.
-/
import Lean
open Lean

structure Request where
  imports : Array String
  libraries : Array String
  standard : Array String
  names : Option (Array String)
  deriving FromJson

/-- Every constant in the modules of these libraries. -/
def constantsOf (env : Environment) (libraries : Array Name) : NameSet := Id.run do
  let mut found : NameSet := {}
  for name in env.header.moduleNames, data in env.header.moduleData do
    if libraries.any (·.isPrefixOf name) then
      found := data.constNames.foldl (·.insert ·) found
  return found

def parseName (text : String) : Name :=
  (Syntax.decodeNameLit ("`" ++ text)).getD .anonymous

/-- Whether somebody wrote this declaration. Constructors and fields count as part of their type. -/
def isWritten (env : Environment) (name : Name) : Bool :=
  (declRangeExt.find? env name).isSome
    && !((privateToUserName? name).getD name).isInternalDetail
    && !(env.find? name matches some (.ctorInfo _))
    && !env.isProjectionFn name

def isAxiom (env : Environment) (name : Name) : Bool :=
  env.find? name matches some (.axiomInfo _)

def axiomsOf (env : Environment) (name : Name) : IO (Array Name) := do
  let context := { fileName := "", fileMap := default, maxHeartbeats := 0 }
  return (← (collectAxioms name : CoreM _).toIO context { env }).1

/-- Makes a test for whether a constant rests on an axiom that is not standard. It keeps its answers. -/
def uncleanTest (env : Environment) (standard : Array Name) : IO (Name → IO Bool) := do
  let answers ← IO.mkRef ({} : NameMap Bool)
  return fun name => do
    if let some answer := (← answers.get).find? name then
      return answer
    let answer := !(← axiomsOf env name).all standard.contains
    answers.modify (·.insert name answer)
    return answer

/-- The listed declarations, the axioms and the unclean declarations of other libraries that a
statement or its proof uses, also through generated ones. -/
def usesOf (env : Environment) (own listed : NameSet) (isUnclean : Name → IO Bool) (start : Name) :
    IO (Array Name) := do
  let mut found := #[]
  let mut seen := NameSet.empty.insert start
  let mut waiting := #[start]
  while !waiting.isEmpty do
    let name := waiting.back!
    waiting := waiting.pop
    let some info := env.find? name | continue
    for used in info.getUsedConstantsAsSet do
      unless seen.contains used do
        seen := seen.insert used
        if listed.contains used || isAxiom env used then
          found := found.push used
        else if own.contains used then
          waiting := waiting.push used
        else if ← isUnclean used then
          if isWritten env used then found := found.push used else waiting := waiting.push used
  return found

def namesJson (names : Array Name) : Json :=
  toJson ((names.map toString).qsort (· < ·))

unsafe def main : IO Unit := do
  let request : Request ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson?)
  initSearchPath (← findSysroot)
  -- With its extensions loaded, Lean looks axioms up, and does not walk through Mathlib for each name.
  enableInitializersExecution
  let env ← importModules (request.imports.map ({ module := parseName · })) {} (loadExts := true)
  let own := constantsOf env (request.libraries.map parseName)
  let written := own.toArray.filter (isWritten env)
  let asked := match request.names with
    | some names => (names.map parseName).filter env.contains
    | none => written
  let wanted : NameSet := asked.foldl (·.insert ·) {}
  let listed := written.foldl (·.insert ·) wanted
  let isUnclean ← uncleanTest env (request.standard.map parseName)
  let mut seen := listed
  let mut waiting := listed.toArray
  while !waiting.isEmpty do
    let name := waiting.back!
    waiting := waiting.pop
    let isOutside := !own.contains name
    let mut row := [("name", toJson (toString name))]
    if isOutside then
      row := ("outside", toJson true) :: row
    if ← pure !isOutside <||> isUnclean name then
      let uses ← usesOf env own listed isUnclean name
      row := ("uses", namesJson uses) :: row
      for used in uses do
        unless seen.contains used || isAxiom env used do
          seen := seen.insert used
          waiting := waiting.push used
    if isOutside || wanted.contains name then
      row := ("axioms", namesJson (← axiomsOf env name)) :: row
    IO.println (Json.mkObj row).compress
